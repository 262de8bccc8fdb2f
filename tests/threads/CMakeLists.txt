# The build for ThreadSanitizer: see visible_locks.c.
add_library(visible_locks OBJECT visible_locks.c)
foreach(function g_mutex_lock g_mutex_unlock g_cond_wait_until g_async_queue_push g_async_queue_pop
                 g_async_queue_try_pop g_thread_pool_new g_thread_pool_push g_thread_pool_free
                 g_atomic_rc_box_release_full g_thread_pool_set_max_threads g_date_time_new_now_local g_strerror clone)
  target_link_options(visible_locks INTERFACE LINKER:--wrap=${function})
endforeach()
target_link_libraries(kuntur visible_locks)

add_executable(planted_race planted_race.c)
set_target_properties(planted_race PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(planted_race base visible_locks)
