troupe_family(kuscia ZLIB::ZLIB OpenSSL::Crypto)
