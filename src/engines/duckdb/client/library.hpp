#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "base/os/shared_library.hpp"

// The part of DuckDB's stable C API that the driver uses. It is declared here, so that building
// needs nothing of DuckDB's, and loaded at first use, so that other commands do not pay for it.
namespace agents::engines::duckdb::c {

struct Appender;
struct BindInfo;
struct Chunk;
struct Config;
struct Connection;
struct Database;
struct FunctionInfo;
struct InitInfo;
struct Pending;
struct Prepared;
struct Statements;
struct TableFunction;
struct Type;
struct Vector;

using Index = std::uint64_t;

enum class State { kSuccess, kError };
enum class ReturnType { kChangedRows = 1, kNothing = 2, kRows = 3 };

enum class StatementType {
  kSelect = 1,
  kExplain = 4,
  kPrepare = 6,
  kCreate = 7,
  kTransaction = 10,
  kCopy = 11,
  kExport = 16,
  kCall = 19,
  kLoad = 21,
  kUpdateExtensions = 23,
  kAttach = 25,
};

enum class TypeId {
  kBoolean = 1,
  kInt8 = 2,
  kInt16 = 3,
  kInt32 = 4,
  kInt64 = 5,
  kUint8 = 6,
  kUint16 = 7,
  kUint32 = 8,
  kUint64 = 9,
  kFloat = 10,
  kDouble = 11,
  kInt128 = 16,
  kVarchar = 17,
  kBlob = 18,
  kUint128 = 32,
};

// `duckdb_result`, whose fields are the library's business.
struct Outcome {
  std::array<std::uint64_t, 6> words{};
};

// `duckdb_string_t`. Up to 12 bytes lie in the cell itself, from `prefix` on.
struct String {
  std::uint32_t length;
  std::array<char, 4> prefix;
  const char* data;
};

// The functions, without their prefix "duckdb_".
struct Api : SharedLibrary {
  explicit Api(const std::string& path) : SharedLibrary(path.c_str(), "duckdb_") {}

  const char* (*library_version)() = find("library_version");
  void (*free)(void*) = find("free");

  State (*create_config)(Config**) = find("create_config");
  State (*set_config)(Config*, const char*, const char*) = find("set_config");
  void (*destroy_config)(Config**) = find("destroy_config");
  State (*open_ext)(const char*, Database**, Config*, char**) = find("open_ext");
  void (*close)(Database**) = find("close");
  State (*connect)(Database*, Connection**) = find("connect");
  void (*interrupt)(Connection*) = find("interrupt");
  void (*disconnect)(Connection**) = find("disconnect");

  Index (*extract_statements)(Connection*, const char*, Statements**) = find("extract_statements");
  const char* (*extract_statements_error)(Statements*) = find("extract_statements_error");
  void (*destroy_extracted)(Statements**) = find("destroy_extracted");
  State (*prepare_extracted_statement)(Connection*, Statements*, Index,
                                       Prepared**) = find("prepare_extracted_statement");
  const char* (*prepare_error)(Prepared*) = find("prepare_error");
  StatementType (*prepared_statement_type)(Prepared*) = find("prepared_statement_type");
  void (*destroy_prepare)(Prepared**) = find("destroy_prepare");
  State (*pending_prepared)(Prepared*, Pending**) = find("pending_prepared");
  State (*pending_prepared_streaming)(Prepared*, Pending**) = find("pending_prepared_streaming");
  const char* (*pending_error)(Pending*) = find("pending_error");
  State (*execute_pending)(Pending*, Outcome*) = find("execute_pending");
  void (*destroy_pending)(Pending**) = find("destroy_pending");

  const char* (*result_error)(Outcome*) = find("result_error");
  ReturnType (*result_return_type)(Outcome) = find("result_return_type");
  Index (*column_count)(Outcome*) = find("column_count");
  const char* (*column_name)(Outcome*, Index) = find("column_name");
  Type* (*column_logical_type)(Outcome*, Index) = find("column_logical_type");
  Chunk* (*fetch_chunk)(Outcome) = find("fetch_chunk");
  void (*destroy_result)(Outcome*) = find("destroy_result");
  TypeId (*get_type_id)(Type*) = find("get_type_id");
  void (*destroy_logical_type)(Type**) = find("destroy_logical_type");

  Index (*data_chunk_get_size)(Chunk*) = find("data_chunk_get_size");
  void (*data_chunk_set_size)(Chunk*, Index) = find("data_chunk_set_size");
  Vector* (*data_chunk_get_vector)(Chunk*, Index) = find("data_chunk_get_vector");
  void (*destroy_data_chunk)(Chunk**) = find("destroy_data_chunk");
  void* (*vector_get_data)(Vector*) = find("vector_get_data");
  std::uint64_t* (*vector_get_validity)(Vector*) = find("vector_get_validity");
  void (*vector_reference_vector)(Vector*, Vector*) = find("vector_reference_vector");

  State (*appender_create_ext)(Connection*, const char*, const char*, const char*,
                               Appender**) = find("appender_create_ext");
  State (*append_varchar_length)(Appender*, const char*, Index) = find("append_varchar_length");
  State (*append_null)(Appender*) = find("append_null");
  State (*appender_end_row)(Appender*) = find("appender_end_row");
  State (*appender_flush)(Appender*) = find("appender_flush");
  const char* (*appender_error)(Appender*) = find("appender_error");
  void (*appender_destroy)(Appender**) = find("appender_destroy");

  TableFunction* (*create_table_function)() = find("create_table_function");
  void (*table_function_set_name)(TableFunction*, const char*) = find("table_function_set_name");
  void (*table_function_set_extra_info)(TableFunction*, void*,
                                        void (*)(void*)) = find("table_function_set_extra_info");
  void (*table_function_set_bind)(TableFunction*,
                                  void (*)(BindInfo*)) = find("table_function_set_bind");
  void (*table_function_set_init)(TableFunction*,
                                  void (*)(InitInfo*)) = find("table_function_set_init");
  void (*table_function_set_function)(TableFunction*,
                                      void (*)(FunctionInfo*,
                                               Chunk*)) = find("table_function_set_function");
  State (*register_table_function)(Connection*, TableFunction*) = find("register_table_function");
  void (*destroy_table_function)(TableFunction**) = find("destroy_table_function");
  void* (*bind_get_extra_info)(BindInfo*) = find("bind_get_extra_info");
  void (*bind_add_result_column)(BindInfo*, const char*, Type*) = find("bind_add_result_column");
  void* (*function_get_extra_info)(FunctionInfo*) = find("function_get_extra_info");
};

// Fails with kUnsupported, saying what to install, if there is no library to load.
Result<void> load();

// Only after load() has succeeded.
[[nodiscard]] const Api& api();

// Owns one of the library's objects.
template <class T, void (*Api::*Destroy)(T**)>
class Handle {
 public:
  explicit Handle(T* object = nullptr) : object_(object) {}
  Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() {
    if (object_ != nullptr) (api().*Destroy)(&object_);
  }

  [[nodiscard]] T* get() const { return object_; }
  // For the call that creates the object.
  [[nodiscard]] T** out() { return &object_; }

 private:
  T* object_;
};

using OwnedChunk = Handle<Chunk, &Api::destroy_data_chunk>;
using OwnedType = Handle<Type, &Api::destroy_logical_type>;

}  // namespace agents::engines::duckdb::c
