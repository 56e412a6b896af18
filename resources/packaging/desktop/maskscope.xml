<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-maskscope">
    <comment>Maskscope scene</comment>
    <sub-class-of type="application/json"/>
    <icon name="maskscope"/>
    <glob pattern="*.maskscope"/>
    <magic priority="60">
      <match type="string" offset="0" value="{">
        <match type="string" offset="1:1024" value='"format": "maskscope"'/>
        <match type="string" offset="1:1024" value='"format":"maskscope"'/>
      </match>
    </magic>
  </mime-type>
</mime-info>
