#pragma once

#include "core/base/input_error.h"

#include <map>

namespace shardscope {

/// What the user says of that which a job file leaves open, by the name of a variable or of a key.
using GivenValues = std::map<std::string, std::string, std::less<>>;

/// A job file needs a value that only the user knows. With that among the given values, it can be read again.
class MissingValue : public InputError {
public:
    /// `otherwise` is a further remedy, as in ", or use --tp".
    MissingValue(std::string_view file, std::string_view place, std::string_view cause, std::string name,
                 std::string_view otherwise = {})
        : InputError(file, place, cause, "Give it with --set " + name + "=VALUE" + std::string(otherwise)),
          m_cause(located(file, place, cause)),
          m_name(std::move(name))
    {
    }

    /// "file: place: cause"
    const std::string& cause() const { return m_cause; }
    const std::string& name() const { return m_name; }

private:
    std::string m_cause;
    std::string m_name;
};

} // namespace shardscope
