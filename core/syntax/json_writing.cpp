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
        const Binding& binding = field.binding;
        JsonValue& value = object[field.key];
        if (binding.text != nullptr) {
            value = *binding.text;
        } else if (binding.domain.type == Domain::Type::Switch) {
            value = binding.get() != 0;
        } else if (binding.domain.isSpelled()) {
            const std::string key = binding.domain.spell(binding.get());
            const std::optional<double> number = parseNumber(key);
            value = number ? jsonNumber(*number) : JsonValue(key);
        } else {
            value = jsonNumber(binding.get());
        }
    }
    return object;
}

std::string jsonText(const JsonValue& value)
{
    assert(isFinite(value));
    return value.dump(2, ' ', /*ensure_ascii=*/false, JsonValue::error_handler_t::replace) + '\n';
}

std::string jsonLine(const JsonValue& value)
{
    return value.dump(-1, ' ', /*ensure_ascii=*/false, JsonValue::error_handler_t::replace);
}

} // namespace shardscope
