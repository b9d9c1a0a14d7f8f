# Shortens llama.cpp's build. Its `common` library is never loaded, and only ggml does any arithmetic.
if(PROJECT_NAME STREQUAL "llama_cpp")
  add_compile_options(-O1)
elseif(PROJECT_NAME STREQUAL "llama.cpp")
  set(LLAMA_BUILD_COMMON OFF CACHE BOOL "" FORCE)
elseif(PROJECT_NAME STREQUAL "ggml")
  add_compile_options(-O3)
endif()
