// A DomainData describes a dataset, and a DomainDataGrant lets another domain use it.
#pragma once

#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/k8s/objects/crd.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace troupe::kuscia {

struct DataColumn {
  std::string name;
  std::string type;
  std::string comment;
  bool not_nullable = false;

  bool operator==(const DataColumn&) const = default;
  static void schema(Schema<DataColumn>& s);
};
TROUPE_FIELDS(DataColumn, name, type, comment, not_nullable)

struct DataPartitions {
  std::string type;
  std::vector<DataColumn> fields;

  bool operator==(const DataPartitions&) const = default;
  static void schema(Schema<DataPartitions>& s);
};
TROUPE_FIELDS(DataPartitions, type, fields)

struct DomainDataSpec {
  std::string author;
  std::string name;
  std::string type;
  std::string data_source;
  std::string relative_URI;
  std::string vendor;
  std::string file_format;
  StringMap attributes;
  std::vector<DataColumn> columns;
  std::optional<DataPartitions> partitions;

  bool operator==(const DomainDataSpec&) const = default;
  static void schema(Schema<DomainDataSpec>& s);
};
TROUPE_FIELDS(DomainDataSpec, author, name, type, data_source, relative_URI, vendor, file_format, attributes,
              columns, partitions)

struct DataCondition {
  std::string status;
  std::string reason;
  std::string message;
  std::optional<Time> last_update_time;

  static void schema(Schema<DataCondition>& s);
};
TROUPE_FIELDS(DataCondition, status, reason, message, last_update_time)

struct DomainDataStatus {
  std::string phase;
  std::vector<DataCondition> conditions;

  static void schema(Schema<DomainDataStatus>& s);
};
TROUPE_FIELDS(DomainDataStatus, phase, conditions)

struct DomainData {
  static inline const Kind kind{api_version, "DomainData"};
  Metadata metadata;
  DomainDataSpec spec;
  /// No controller here writes it.
  std::optional<DomainDataStatus> status;

  static void schema(Schema<DomainData>& s);
  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(DomainData, metadata, spec, status)

struct GrantLimit {
  std::optional<Time> expiration_time;
  std::int64_t use_count = 0;
  std::vector<std::string> grant_mode;
  std::string flow_ID;
  std::vector<std::string> components;
  std::string initiator;
  std::string input_config;

  bool operator==(const GrantLimit&) const = default;
  static void schema(Schema<GrantLimit>& s);
};
TROUPE_FIELDS(GrantLimit, expiration_time, use_count, grant_mode, flow_ID, components, initiator,
              input_config)

/// A signature covers these fields and those of the limit, in the order that they are listed.
struct GrantSpec {
  std::string author;
  std::string domain_data_ID;
  std::string grant_domain;
  /// A signature tells an empty one from none.
  std::optional<GrantLimit> limit;
  StringMap description;
  std::string signature;

  bool operator==(const GrantSpec&) const = default;
  static void schema(Schema<GrantSpec>& s);
};
TROUPE_FIELDS(GrantSpec, author, domain_data_ID, grant_domain, limit, description, signature)

struct GrantUse {
  std::optional<Time> use_time;
  std::string grant_domain;
  std::string component;
  std::string output;

  bool operator==(const GrantUse&) const = default;
  static void schema(Schema<GrantUse>& s);
};
TROUPE_FIELDS(GrantUse, use_time, grant_domain, component, output)

struct GrantStatus {
  std::string phase;
  std::string message;
  std::vector<GrantUse> use_records;

  static void schema(Schema<GrantStatus>& s);
};
TROUPE_FIELDS(GrantStatus, phase, message, use_records)

struct DomainDataGrant {
  static inline const Kind kind{api_version, "DomainDataGrant"};
  Metadata metadata;
  GrantSpec spec;
  std::optional<GrantStatus> status;

  static void schema(Schema<DomainDataGrant>& s);
  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(DomainDataGrant, metadata, spec, status)

}  // namespace troupe::kuscia
