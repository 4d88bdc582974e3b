# An imported target for each library that lagtop uses.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(ncursesw REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(openssl REQUIRED IMPORTED_TARGET openssl)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.30)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

find_path(UTHASH_INCLUDE_DIR uthash.h)
if(NOT UTHASH_INCLUDE_DIR)
    message(FATAL_ERROR "uthash.h was not found: install uthash (uthash-dev on Debian)")
endif()
add_library(uthash INTERFACE IMPORTED)
target_include_directories(uthash INTERFACE "${UTHASH_INCLUDE_DIR}")

add_library(rdkafka INTERFACE IMPORTED)

# A conda prefix also holds an ncurses, an OpenSSL and a curl, under the same names as the system's.
# Put on the search path, they would replace the libraries that we compiled against, along with the
# system's terminal descriptions and trusted certificates. So the build sees the prefix through a
# folder of links to librdkafka alone, and to the two libraries that only it needs.
function(lagtop_use_rdkafka_from prefix)
    if(NOT EXISTS "${prefix}/include/librdkafka/rdkafka.h" OR NOT EXISTS "${prefix}/lib/librdkafka.so.1")
        message(FATAL_ERROR "LAGTOP_RDKAFKA_PREFIX: no librdkafka in ${prefix}/include and ${prefix}/lib")
    endif()
    # Named after the prefix, so that changing it rebuilds what includes the header.
    string(MD5 id "${prefix}")
    string(SUBSTRING "${id}" 0 8 id)
    set(view "${PROJECT_BINARY_DIR}/librdkafka-${id}")
    file(MAKE_DIRECTORY "${view}/include" "${view}/lib")
    file(CREATE_LINK "${prefix}/include/librdkafka" "${view}/include/librdkafka" SYMBOLIC)
    file(GLOB libraries RELATIVE "${prefix}/lib"
        "${prefix}/lib/librdkafka.so*" "${prefix}/lib/libsasl2.so.?" "${prefix}/lib/liblz4.so.?")
    foreach(library IN LISTS libraries)
        file(CREATE_LINK "${prefix}/lib/${library}" "${view}/lib/${library}" SYMBOLIC)
        # An installed lagtop has its own copies, and so outlives the build and the prefix.
        if(library MATCHES "\\.so\\.[0-9]$")
            get_filename_component(file "${prefix}/lib/${library}" REALPATH)
            install(FILES "${file}" DESTINATION lib/lagtop RENAME "${library}")
        endif()
    endforeach()
    target_include_directories(rdkafka INTERFACE "${view}/include")
    target_link_libraries(rdkafka INTERFACE "${view}/lib/librdkafka.so")
    # Left to itself CMake pads the path with an empty entry, which the loader reads as the current folder.
    set(CMAKE_INSTALL_RPATH "${view}/lib" PARENT_SCOPE)
    # lagtop itself names no absolute folder: one entry serves it in the build, and one once installed.
    set(lagtop_rpath "$ORIGIN/librdkafka-${id}/lib;$ORIGIN/../lib/lagtop" PARENT_SCOPE)
    set(CMAKE_BUILD_WITH_INSTALL_RPATH ON PARENT_SCOPE)
    message(STATUS "Using librdkafka from ${prefix}")
endfunction()

if(LAGTOP_RDKAFKA_PREFIX)
    lagtop_use_rdkafka_from("${LAGTOP_RDKAFKA_PREFIX}")
else()
    pkg_check_modules(system_rdkafka REQUIRED IMPORTED_TARGET rdkafka>=2.0.2)
    target_link_libraries(rdkafka INTERFACE PkgConfig::system_rdkafka)
endif()
