#pragma once

#include "core/syntax/flags.h"

#include <vector>

class QLineEdit;

namespace shardscope {

/// Text fields that each stand for a flag of the command line. An empty one leaves its flag out.
class FlagFields {
public:
    /// Returns `edit`.
    QLineEdit* add(std::string_view flag, QLineEdit* edit);

    void show(const Flags& flags) const;
    /// What has been typed, and those of `others` that have no field.
    Flags read(Flags others = {}) const;

private:
    std::vector<std::pair<std::string, QLineEdit*>> m_fields;
};

} // namespace shardscope
