#pragma once

#include "core/scenario/fields.h"

/// Shorthand for the tables of fields.
namespace shardscope::field_kinds {

inline constexpr Presence required = Presence::Required;

inline CountField count(int& value, int minimum, int maximum)
{
    return {&value, minimum, maximum};
}

inline RealField gibibytes(double& bytes, double minimum)
{
    return {&bytes, minimum, 1e15, {"GiB", bytesPerGiB}};
}

inline RealField bandwidth(double& bytesPerS)
{
    return {&bytesPerS, 1e6, 1e15, {"GB/s", 1e9}};
}

inline RealField computeRate(double& flopsPerS, double minimum = 1e9)
{
    return {&flopsPerS, minimum, 1e19, {"TFLOP/s", 1e12}};
}

inline RealField latency(double& seconds)
{
    return {&seconds, 0, 1, {"µs", 1e-6}};
}

inline RealField measuredTime(double& seconds)
{
    return {&seconds, 0, maxProfileSeconds, {"ms", 1e-3}};
}

inline RealField share(double& fraction)
{
    return {&fraction, 0.01, 1, {"%", 0.01}};
}

inline RealField loss(double& fraction)
{
    return {&fraction, 0, 0.9, {"%", 0.01}};
}

template <class Enum>
ChoiceField choice(Enum& value)
{
    return {enumNames<Enum>, [&value] { return static_cast<std::size_t>(value); },
            [&value](std::size_t index) { value = static_cast<Enum>(index); }};
}

inline Fields identity(std::string& name, std::string& source, Fields others)
{
    others.insert(others.begin(), {{"name", "Name", "What it is called in the window and in figures.", &name, required},
                                   {"source", "Source", "Where the figures come from.", &source}});
    return others;
}

} // namespace shardscope::field_kinds
