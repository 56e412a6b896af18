# Turns the program's --help into a man page. The text is never split into a list, which its brackets and
# semicolons would break.
cmake_policy(VERSION 3.22)

function(read_help result program)
    execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C LANGUAGE= "${program}" ${ARGN} --help
        OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
    if(NOT help MATCHES "^Usage: .*\nOptions:\n")
        message(FATAL_ERROR "Cannot make a man page from this help:\n${help}")
    endif()
    set(${result} "${help}" PARENT_SCOPE)
endfunction()

function(help_to_roff result text)
    string(REPLACE "\\" "\\e" text "${text}")
    string(REPLACE "-" "\\-" text "${text}")
    string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" text "${text}")
    string(REGEX REPLACE "\nCommands[^\n]*(\n  [^\n]*)+\n" "" text "${text}")
    string(REGEX REPLACE "^Usage: (maskscope[ a-z]*)([^\n]*)" "\\\\fB\\1\\\\fR\\2\n.PP" text "${text}")
    # An option's description follows two spaces, or starts on the next line.
    string(REGEX REPLACE "\n   +" "  " text "${text}")
    string(REGEX REPLACE "\n  ([^ \n]+)(( [^ \n]+)*) +" "\n.TP\n\\\\fB\\1\\\\fI\\2\\\\fR\n" text "${text}")
    string(REPLACE "\nOptions:\n" "" text "${text}")
    string(REGEX REPLACE "\n\n+" "\n.PP\n" text "${text}")
    string(STRIP "${text}" text)
    set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(write_manual program version output)
    read_help(help "${program}")
    help_to_roff(window "${help}")

    string(REGEX MATCH "\nCommands[^\n]*(\n  [^\n]*)+" listing "${help}")
    string(REGEX MATCHALL "\n  [a-z][a-z-]*" names "${listing}")
    if(NOT names)
        message(FATAL_ERROR "The help lists no commands:\n${help}")
    endif()
    list(TRANSFORM names STRIP)
    set(commands "")
    foreach(name IN LISTS names)
        read_help(help "${program}" ${name})
        help_to_roff(section "${help}")
        string(APPEND commands "\n.SS ${name}\n${section}")
    endforeach()

    string(TIMESTAMP date %Y-%m-%d UTC)
    configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/maskscope.1.in" "${output}" @ONLY)
endfunction()
