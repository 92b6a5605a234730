#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <vector>

namespace shardscope {

// These stand in for ranges::to, ranges::contains, ranges::fold_left and append_range, which come with C++23.

template <class Range, class Function>
auto mapped(const Range& items, const Function& function)
{
    std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(items)))>> results;
    results.reserve(std::size(items));
    for (const auto& item : items)
        results.push_back(std::invoke(function, item));
    return results;
}

template <class Range, class Predicate>
auto filtered(const Range& items, const Predicate& isKept)
{
    std::vector<std::ranges::range_value_t<Range>> kept;
    std::ranges::copy_if(items, std::back_inserter(kept), isKept);
    return kept;
}

template <class Range, class Value, class Projection = std::identity>
constexpr bool hasItem(const Range& items, const Value& value, Projection projection = {})
{
    return std::ranges::find(items, value, projection) != std::end(items);
}

/// The first item that passes the test, or null.
template <class Range, class Predicate>
auto firstWhere(const Range& items, const Predicate& passes)
{
    const auto found = std::ranges::find_if(items, passes);
    return found == std::end(items) ? nullptr : &*found;
}

template <class Range, class Function>
auto sumOf(const Range& items, const Function& function)
{
    std::decay_t<decltype(std::invoke(function, *std::begin(items)))> sum{};
    for (const auto& item : items)
        sum += std::invoke(function, item);
    return sum;
}

template <class Container, class Range>
void append(Container& items, const Range& more)
{
    items.insert(items.end(), std::begin(more), std::end(more));
}

} // namespace shardscope
