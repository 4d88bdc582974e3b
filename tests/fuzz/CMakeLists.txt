# Each fuzz_NAME.c is a program fuzz_NAME. Under tests/fuzz/run it is a libFuzzer; in any other build it
# is a test that replays corpus/NAME.

option(LAGTOP_LIBFUZZER "Link the fuzz targets with libFuzzer (needs Clang)" OFF)

add_library(fuzz_support OBJECT fuzz.c)
target_link_libraries(fuzz_support PUBLIC lagtop_app)
if(LAGTOP_LIBFUZZER)
    target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
    target_sources(fuzz_support PRIVATE replay.c)
endif()

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS sources)
    get_filename_component(target "${source}" NAME_WE)
    string(REPLACE fuzz_ "" name ${target})
    file(GLOB seeds CONFIGURE_DEPENDS corpus/${name}/*)
    add_executable(${target} "${source}")
    target_link_libraries(${target} PRIVATE fuzz_support)
    add_test(NAME ${target} COMMAND ${target} ${seeds})
    set_tests_properties(${target} PROPERTIES LABELS fuzz TIMEOUT 300)
endforeach()
