#pragma once

#include "core/scenario/model.h"
#include "core/syntax/json_node.h"

#include <set>
#include <span>

namespace shardscope {

struct Matrix {
    int layer = 0;
    WeightPart part = WeightPart::MixerInput;
    bool isSecond = false; ///< the down projection of the MLP whose up projection comes just before it
};

/// The names that checkpoints give to a model's matrices. Families differ in them, so each matrix has all that are in
/// use, and a pattern means it if it fits one.
class ModuleNames {
public:
    explicit ModuleNames(const Model& model);

    const std::vector<Matrix>& matrices() const { return m_matrices; }

    /// A pattern is a run of whole parts of a name, with * for anything; or "re:" and a regular expression; or the
    /// class "Linear". Throws InputError for a bad one.
    std::set<std::size_t> matching(std::span<const JsonNode> patterns) const;

private:
    void addLayer(int layer, std::span<const Block> blocks);
    void add(Matrix matrix, std::string_view modules, std::string_view projections);

    std::vector<Matrix> m_matrices;
    std::string m_names;               ///< one on each line
    std::vector<std::size_t> m_starts; ///< of each matrix's lines
};

} // namespace shardscope
