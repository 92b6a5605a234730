#pragma once

#include "core/runs/run_columns.h"

namespace shardscope {

/// A typed filter such as "tp>=2 memory<32 style=D/T mlp". All terms must hold. A bare word is looked for in the
/// model, the source, the style and the status.
class RunFilter {
public:
    RunFilter() = default;

    /// Throws InputError for a term that it cannot read.
    explicit RunFilter(std::string_view text);

    bool accepts(const Run& run, const Budget& budget = {}) const;

private:
    struct Term {
        std::optional<RunColumn> column;
        bool less = false;
        bool equal = false;
        bool greater = false;
        std::string text;
        double number = 0;                         ///< or the index of a choice
        EnumArray<ParallelismStyle, bool> inStyle; ///< for a bare word
        std::array<bool, 4> inStatus{};
    };

    static Term parseWord(std::string_view text);
    static Term parseTerm(std::string_view text);
    static bool holds(const Term& term, const Run& run, const Budget& budget);

    std::vector<Term> m_terms;
};

} // namespace shardscope
