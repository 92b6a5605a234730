#pragma once

#include "core/base/units.h"
#include "core/scenario/fields.h"

/// Shorthand for the tables of fields.
namespace shardscope::field_kinds {

inline constexpr Presence required = Presence::Required;

inline Binding count(int& value, int minimum, int maximum, std::string_view minimumLabel = {})
{
    return {counts(minimum, maximum, minimumLabel), value};
}

inline Binding real(double& value, double minimum, double maximum, DisplayUnit unit = {})
{
    return {reals(minimum, maximum, unit), value};
}

inline Binding gibibytes(double& bytes, double minimum)
{
    return real(bytes, minimum, 1e15, {"GiB", bytesPerGiB});
}

inline Binding bandwidth(double& bytesPerS)
{
    return real(bytesPerS, 1e6, 1e15, {"GB/s", 1e9});
}

inline Binding computeRate(double& flopsPerS, double minimum = 1e9)
{
    return real(flopsPerS, minimum, 1e19, {"TFLOP/s", 1e12});
}

inline Binding latency(double& seconds)
{
    return real(seconds, 0, 1, {"µs", 1e-6});
}

inline Binding measuredTime(double& seconds)
{
    return real(seconds, 0, maxProfileSeconds, {"ms", 1e-3});
}

inline Binding share(double& fraction)
{
    return real(fraction, 0.01, 1, {"%", 0.01});
}

inline Binding loss(double& fraction)
{
    return real(fraction, 0, 0.9, {"%", 0.01});
}

template <class Enum>
Binding choice(Enum& value)
{
    return {choicesAmong(enumNames<Enum>), value};
}

inline Field normCount(int& norms)
{
    return {"norms", "Norms", "1 as a rule; 2 with one after the block as well; 0 if it shares another block's.",
            count(norms, 0, 2)};
}

inline Field sideBySide(bool& parallel)
{
    return {"parallel", "Side by side", "It reads the same input as the block before, and one sum takes both outputs.",
            &parallel};
}

inline Fields identity(std::string& name, std::string& source, Fields others)
{
    others.insert(others.begin(), {{"name", "Name", "What it is called in the window and in figures.", &name, required},
                                   {"source", "Source", "Where the figures come from.", &source}});
    return others;
}

} // namespace shardscope::field_kinds
