# The `asan` and `tsan` presets. The fuzzers share the first one's libraries.

set(TROUPE_SANITIZERS "" CACHE STRING "What to give -fsanitize=, such as address,undefined")
if(NOT TROUPE_SANITIZERS)
  return()
endif()

add_compile_options(-fsanitize=${TROUPE_SANITIZERS} -fno-sanitize-recover=all)
add_link_options(-fsanitize=${TROUPE_SANITIZERS})

if(TROUPE_SANITIZERS MATCHES address)
  # Only the parsers report their coverage to libFuzzer, and only they are optimised, which triples a file's build.
  file(GLOB parser_sources CONFIGURE_DEPENDS
    actors/optimize/template/*.cpp base/*json*.cpp base/text.cpp base/time.cpp base/yaml*.cpp
    k8s/auth/config_fields.cpp k8s/auth/kubeconfig*.cpp
    k8s/client/line_reader.cpp k8s/client/managed_fields.cpp k8s/client/stored_form.cpp k8s/client/trim.cpp
    k8s/objects/carry.cpp k8s/objects/layout.cpp k8s/objects/names.cpp k8s/objects/quantity.cpp
    k8s/objects/scalars.cpp k8s/objects/selector.cpp k8s/sim/fields/*_patch.cpp)
  set_property(SOURCE ${parser_sources} APPEND PROPERTY COMPILE_OPTIONS -O1)
  file(GLOB unoptimised_parser_sources CONFIGURE_DEPENDS
    k8s/client/client.cpp k8s/client/reflector.cpp k8s/client/status.cpp k8s/http/url.cpp k8s/objects/object.cpp
    runtime/admission.cpp runtime/webhooks/endpoint.cpp runtime/webhooks/review.cpp)
  set_property(SOURCE ${parser_sources} ${unoptimised_parser_sources} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  set_property(SOURCE ${parser_sources} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endif()

if(TROUPE_SANITIZERS MATCHES thread)
  # Half of CAF is in its headers and half in its library. Seeing one half, ThreadSanitizer would report races.
  set_property(SOURCE actors/core/actor/mailbox.cpp APPEND PROPERTY COMPILE_OPTIONS -O1 -fno-sanitize=thread -DTROUPE_TSAN)
endif()
