#pragma once

#include <string>
#include <vector>

namespace shardscope {

/// How some GPUs deal something out between them. The GPUs of a stage are counted from 0.
struct Cut {
    /// The stride of a cut that leaves each GPU some of every part, and so only orders the cuts within it.
    static constexpr int everyPart = 0;

    std::string_view by; ///< "tp", "ZeRO"
    int stride = 1;      ///< so many neighbours have the same part
    int parts = 1;
    int shift = 0; ///< how often the parts have been passed on round the ring

    int partOf(int gpu) const { return ((gpu / stride - shift) % parts + parts) % parts; }

    bool operator==(const Cut&) const = default;
};

using Cuts = std::vector<Cut>;

/// The rows or the columns of a tensor.
struct TensorSide {
    double size = 1;
    Cuts cuts{}; ///< the outermost first

    /// Makes one from what a GPU has of it. Cuts into one part are left out.
    static TensorSide ofOwn(double own, Cuts cuts);

    double own() const;

    bool operator==(const TensorSide&) const = default;
};

/// A tensor as a matrix, and who holds which part of it.
struct ShardedTensor {
    std::string name;
    TensorSide rows;
    TensorSide columns;
    double valueBytes = 2;
    Cuts summands{};      ///< the GPUs of such a group each hold one term of a sum that is yet to be made
    bool isStack = false; ///< it is several matrices, one above the other
    bool isTransposed = false;
    int stage = 0;

    double ownValues() const { return rows.own() * columns.own(); }
    double ownBytes() const { return ownValues() * valueBytes; }
};

ShardedTensor transposed(ShardedTensor tensor);

/// A stretch of a side, from 0 to 1.
struct SideShare {
    double from = 0;
    double to = 1;
};

/// What that GPU has of a side, in order. With `mostParts`, a side that is cut finer is shown as if it were cut into so
/// many, as far as the first `gpus` still differ.
std::vector<SideShare> sharesOf(const TensorSide& side, int gpu, int mostParts = 0, int gpus = 1);

/// "4096 × 14336"
std::string describeShape(double rows, double columns);
/// "rows cut by dp and tp, columns by cp", "whole on each GPU" or "a term of a sum over tp"
std::string describeCuts(const ShardedTensor& tensor);

} // namespace shardscope
