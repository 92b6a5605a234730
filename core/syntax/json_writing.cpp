#include "core/syntax/json_writing.h"

#include "core/base/text.h"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace shardscope {

namespace {

[[maybe_unused]] bool isFinite(const JsonValue& value)
{
    return value.is_structured() ? std::ranges::all_of(value, isFinite)
                                 : !value.is_number_float() || std::isfinite(value.get<double>());
}

} // namespace

JsonValue jsonNumber(double value)
{
    constexpr double largestExact = 9e15;
    if (value == std::floor(value) && std::abs(value) < largestExact)
        return static_cast<std::int64_t>(value);
    return value;
}

JsonValue numberOrNull(std::optional<double> number)
{
    return number ? JsonValue(*number) : JsonValue();
}

JsonValue jsonOfFields(const Fields& fields)
{
    JsonValue object = JsonValue::object();
    for (const Field& field : fields) {
        object[field.key] = std::visit(Overloaded{
                                           [](const CountField& whole) { return JsonValue(*whole.value); },
                                           [](const RealField& real) { return jsonNumber(*real.value); },
                                           [](const ChoiceField& option) {
                                               const std::string_view key = option.names[option.get()].key;
                                               const std::optional<double> number = parseNumber(key);
                                               return number ? jsonNumber(*number) : JsonValue(key);
                                           },
                                           [](const auto* value) { return JsonValue(*value); },
                                       },
                                       field.binding);
    }
    return object;
}

std::string jsonText(const JsonValue& value)
{
    assert(isFinite(value));
    return value.dump(2, ' ', /*ensure_ascii=*/false, JsonValue::error_handler_t::replace) + '\n';
}

} // namespace shardscope
