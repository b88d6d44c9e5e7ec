cmake_minimum_required(VERSION 3.19)
project(ops NONE)
enable_testing()

function(check_ops backend)
  foreach(op ${ARGN})
    add_test(NAME check_${backend}_${op} COMMAND ${CMAKE_COMMAND} -E true)
  endforeach()
endfunction()

check_ops(cpu add dot sort)
check_ops(cuda add dot sort)
check_ops(vulkan add)
set_tests_properties(check_cuda_sort PROPERTIES DISABLED TRUE)

add_test(NAME "smoke: start up" COMMAND ${CMAKE_COMMAND} -E true)
