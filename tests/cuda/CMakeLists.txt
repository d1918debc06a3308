# Programs for tests/e2e/test_cuda_replay.py and test_cuda_switching.py.
add_library(fake_cupti SHARED fake_cupti.cpp)
target_link_libraries(fake_cupti PUBLIC weft_cuda_headers ${CMAKE_DL_LIBS})
target_link_options(fake_cupti PRIVATE -Wl,-Bsymbolic-functions)
set_target_properties(fake_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13)

add_executable(play play.cpp)
target_include_directories(play PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(play SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
target_link_libraries(play PRIVATE fake_cupti weft-probe)

# Only compiled here, to keep it in repair. It is linked where there is a GPU.
add_library(record_cupti OBJECT record_cupti.cpp)
target_link_libraries(record_cupti PRIVATE weft_cuda_headers)

add_dependencies(weft-tests play record_cupti)

add_library(cuda_bookkeeping_test OBJECT
  bookkeeping_test.cpp ${PROJECT_SOURCE_DIR}/src/adapters/cuda/verdicts.cpp)
weft_expose_headers(cuda_bookkeeping_test PRIVATE adapters)
find_package(GTest CONFIG REQUIRED)
target_link_libraries(cuda_bookkeeping_test PRIVATE weft_base GTest::gtest)
target_sources(weft-tests PRIVATE $<TARGET_OBJECTS:cuda_bookkeeping_test>)
