cmake_minimum_required(VERSION 3.16)
project(lagtop VERSION 0.1.0 DESCRIPTION "A terminal dashboard for Kafka consumer lag" LANGUAGES C)

option(LAGTOP_TESTS "Build the unit tests (needs cmocka)" OFF)
option(LAGTOP_WERROR "Treat warnings as errors" OFF)
set(LAGTOP_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
set(LAGTOP_RDKAFKA_PREFIX "" CACHE PATH "Where librdkafka is installed; empty for the system's")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(Compiler)
include(Dependencies)
include(Layers)
include(Embed)

# A library per folder of src/. Each links only what it may include; scripts/check-includes holds
# the sources to the same arrows.
lagtop_layer(base PkgConfig::pcre2 PkgConfig::utf8proc uthash Threads::Threads m)
lagtop_layer(core lagtop_base PkgConfig::xxhash)
lagtop_layer(config lagtop_base PkgConfig::openssl PkgConfig::curl)
lagtop_layer(record lagtop_core PkgConfig::jansson PkgConfig::openssl)
lagtop_layer(source lagtop_record lagtop_config
    rdkafka PkgConfig::libuv PkgConfig::jansson PkgConfig::zstd PkgConfig::curl)
lagtop_layer(store lagtop_source PkgConfig::sqlite)
lagtop_layer(output lagtop_record)
lagtop_layer(report lagtop_output report_style)
lagtop_layer(serve lagtop_output lagtop_config
    PkgConfig::microhttpd PkgConfig::curl PkgConfig::zlib PkgConfig::libuv)
lagtop_layer(ui lagtop_output lagtop_config builtin_themes PkgConfig::ncursesw)
lagtop_layer(app lagtop_store lagtop_report lagtop_serve lagtop_ui)

add_executable(lagtop src/app/main.c)
target_link_libraries(lagtop PRIVATE lagtop_app)
if(LAGTOP_RDKAFKA_PREFIX)
    set_target_properties(lagtop PROPERTIES INSTALL_RPATH "${lagtop_rpath}")
endif()
install(TARGETS lagtop)

add_subdirectory(packaging)
add_subdirectory(bench EXCLUDE_FROM_ALL)

if(LAGTOP_TESTS)
    enable_testing()
    include(UnitTests)
    add_subdirectory(tests/fuzz)
endif()
