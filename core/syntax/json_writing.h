#pragma once

#include "core/scenario/fields.h"

#include <nlohmann/json.hpp>

namespace shardscope {

/// Keeps its keys in the order written.
using JsonValue = nlohmann::ordered_json;

/// Whole numbers are written without a fraction.
JsonValue jsonNumber(double value);

JsonValue numberOrNull(std::optional<double> number);

JsonValue jsonOfFields(const Fields& fields);

/// Takes a copy, since fields bind to a value that they could change.
template <class Value>
JsonValue jsonOf(Value value)
{
    return jsonOfFields(fieldsOf(value));
}

/// Indented, with a closing newline. Bytes that are not UTF-8 are replaced.
std::string jsonText(const JsonValue& value);

/// The same on one line, with no newline.
std::string jsonLine(const JsonValue& value);

} // namespace shardscope
