find_package(PkgConfig REQUIRED)
pkg_check_modules(GRPC REQUIRED grpc++)
find_program(PROTOC protoc REQUIRED)

# As shared libraries, gRPC's and Abseil's fifty would be loaded at each start, whichever family runs.
set(modelmesh_rpc_libraries)
foreach(library IN LISTS GRPC_STATIC_LIBRARIES ITEMS protobuf-lite)
  if(library MATCHES "^(grpc|gpr|absl|upb|re2|cares|address_sorting|protobuf)")
    find_library(ARCHIVE_${library} NAMES lib${library}.a ${library} REQUIRED)
    list(APPEND modelmesh_rpc_libraries ${ARCHIVE_${library}})
  endif()
endforeach()

set(wire_folder ${PROJECT_BINARY_DIR}/modelmesh_wire)
set(wire_sources ${wire_folder}/mesh.pb.cc ${wire_folder}/etcd.pb.cc)
set(wire_protos ${CMAKE_CURRENT_LIST_DIR}/rpc/mesh.proto ${CMAKE_CURRENT_LIST_DIR}/rpc/etcd.proto)
# Made when configuring, so that the linter finds the headers before anything is built.
file(MAKE_DIRECTORY ${wire_folder}/fresh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${wire_protos} ${PROTOC})
execute_process(COMMAND ${PROTOC} --proto_path=${CMAKE_CURRENT_LIST_DIR}/rpc --cpp_out=${wire_folder}/fresh ${wire_protos}
  COMMAND_ERROR_IS_FATAL ANY)
foreach(made mesh.pb.h mesh.pb.cc etcd.pb.h etcd.pb.cc)
  file(COPY_FILE ${wire_folder}/fresh/${made} ${wire_folder}/${made} ONLY_IF_DIFFERENT)
endforeach()

add_library(modelmesh_wire STATIC ${wire_sources})
target_include_directories(modelmesh_wire SYSTEM PUBLIC ${wire_folder})
target_link_libraries(modelmesh_wire PUBLIC ${modelmesh_rpc_libraries} OpenSSL::SSL ZLIB::ZLIB Threads::Threads)

troupe_family(modelmesh modelmesh_wire)
