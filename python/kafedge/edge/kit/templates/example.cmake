# Built when the kit is the top of a build: cmake -S <the kit> -B build
add_executable(example main.c)
target_link_libraries(example PRIVATE kafedge)
