#!/bin/sh
# Starts Maskscope with the fonts and Qt plugins in this directory.
install_directory=$(dirname "$(readlink -f "$0")")

export FONTCONFIG_FILE="$install_directory/share/fonts/fonts.conf"
# Plugins of another Qt would not load into this one, and Wayland desktops are reached through XWayland.
unset QT_PLUGIN_PATH QT_QPA_PLATFORM_PLUGIN_PATH
if [ -n "${DISPLAY:-}" ] && [ "${QT_QPA_PLATFORM:-}" != offscreen ]; then
    export QT_QPA_PLATFORM=xcb
fi
exec "$install_directory/bin/maskscope" "$@"
