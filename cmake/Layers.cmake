# lagtop_layer(FOLDER LIBRARY...) makes lagtop_FOLDER of all the C files under src/FOLDER.
function(lagtop_layer folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${folder}/*.c")
    list(REMOVE_ITEM sources "${PROJECT_SOURCE_DIR}/src/app/main.c")
    add_library(lagtop_${folder} STATIC ${sources})
    target_link_libraries(lagtop_${folder} PUBLIC ${ARGN})
endfunction()
