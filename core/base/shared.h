#pragma once

#include <memory>

namespace shardscope {

/// A constant that its copies hold between them, so that a million rows need not each have one. Unset, it reads as a
/// default-made value.
template <class Value>
class Shared {
public:
    Shared() = default;
    explicit Shared(Value value) : m_value(std::make_shared<const Value>(std::move(value))) {}

    bool isSet() const { return m_value != nullptr; }
    const Value* operator->() const { return &**this; }
    const Value& operator*() const { return m_value ? *m_value : unset; }

    bool isSameAs(const Shared& other) const { return m_value == other.m_value; }
    bool operator==(const Shared& other) const { return isSameAs(other) || **this == *other; }

private:
    static inline const Value unset{};
    std::shared_ptr<const Value> m_value;
};

} // namespace shardscope
