#include "tests/fit/kernel_timings.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/engine/blocks/routing.h"
#include "core/plan/domains.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/syntax/csv_table.h"
#include "core/syntax/text_file.h"

#include <cmath>
#include <functional>

namespace shardscope::fit {
namespace {

constexpr double bf16Bytes = 2;

/// A table's current row, by the names of its columns.
struct Row {
    const CsvTable& table;
    std::span<const std::string_view> names;

    std::size_t columnOf(std::string_view name) const
    {
        return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    }
    std::string_view text(std::string_view name) const { return table.text(columnOf(name)); }
    double operator[](std::string_view name) const { return table.number(columnOf(name)).value_or(0); }
    double seconds() const { return (*this)["time_us"] / 1e6; }
};

struct Format {
    std::string_view name;
    KernelKind kind;
    std::optional<Precision> cast;
};

Format formatCalled(std::string_view name)
{
    constexpr auto formats = std::to_array<Format>({{"fp8", KernelKind::Fp8, Precision::Fp8},
                                                    {"fp8-block", KernelKind::Fp8Block, Precision::Fp8Blockwise},
                                                    {"nvfp4", KernelKind::Fp4, Precision::Nvfp4},
                                                    {"mxfp4", KernelKind::Fp4, Precision::Nvfp4}});
    const auto* found = std::ranges::find(formats, name, &Format::name);
    return found != formats.end() ? *found : Format{name, KernelKind::Bf16, std::nullopt};
}

Matmul gemmOf(const Row& row, double batch, std::optional<Precision> cast)
{
    return {.rows = row["m"], .columns = row["n"], .depth = row["k"], .batch = batch, .cast = cast};
}

Timing atRate(KernelKind kind, const Matmul& gemm, const Row& row)
{
    return {kind, {gemm}, flopsOf(gemm) / (row["tflops"] * 1e12)};
}

/// Causal. The backward kernel has five GEMMs to the forward's two.
FusedAttention attentionOf(const Row& row, double headSize, bool isBackward)
{
    const double tokens = row["batch"] * row["seq_len"];
    const double keys = row["seq_len"] / 2;
    const double queries = tokens * row["heads"];
    return {(isBackward ? 10 : 4) * queries * keys * headSize, keys, queries, headSize,
            (isBackward ? 4 : 2) * bf16Bytes * headSize * (queries + tokens * row["kv_heads"])};
}

/// TensorRT-LLM's attention first rotates the queries and keys, and writes the cache.
MemoryBound ropeOf(const Row& row, double tokensEach)
{
    return {2 * bf16Bytes * row["batch"] * tokensEach * (row["heads"] + 2 * row["kv_heads"]) * row["head_dim"]};
}

class TimingReader {
public:
    explicit TimingReader(std::filesystem::path folder) : m_folder(std::move(folder)) {}

    std::map<std::string, std::vector<Timing>> read()
    {
        readLinearLayers();
        readBareGemms();
        readExperts();
        readAttention();
        readCollectives();
        readDispatches();
        return std::move(m_timings);
    }

private:
    void forEachRow(std::string_view fileName, std::string_view columns,
                    const std::function<void(const Row&)>& visit) const
    {
        const std::string file = (m_folder / fileName).string();
        const std::vector<std::string_view> names = split(columns, ' ');
        const std::vector<EnumName> header = mapped(names, [](std::string_view name) { return EnumName{name, {}}; });
        const std::string text = readText(file);
        std::optional<CsvTable> table = CsvTable::open(text, header, static_cast<int>(header.size()), file);
        if (!table)
            throw InputError(file, {}, "no header row was found", "It needs " + keyList(header));
        Warnings unreported;
        table->readHeader(unreported);
        while (table->nextRow())
            visit({*table, names});
    }

    /// SimuMax's rates are those that its training runs keep up.
    void addOfSimuMax(Timing timing)
    {
        timing.isSustained = true;
        add("b200-180gb", std::move(timing));
    }

    void add(std::string_view device, Timing timing) { m_timings[std::string(device)].push_back(std::move(timing)); }

    /// A narrow layer first casts its input.
    void readLinearLayers()
    {
        forEachRow("gemm.csv", "gpu dtype m n k time_us", [&](const Row& row) {
            const Format format = formatCalled(row.text("dtype"));
            Timing timing{format.kind, {gemmOf(row, 1, format.cast)}, row.seconds()};
            if (format.cast)
                timing.kernels.emplace_back(
                    MemoryBound{(bf16Bytes + traitsOf(*format.cast).operandBytes) * row["m"] * row["k"]});
            add(row.text("gpu"), timing);
        });
    }

    void readBareGemms()
    {
        forEachRow("b200_train_gemm.csv", "batch m n k tflops", [&](const Row& row) {
            addOfSimuMax(atRate(KernelKind::Bf16, gemmOf(row, row["batch"], std::nullopt), row));
        });
        forEachRow("h800_fp8_gemm.csv", "groups m n k tflops", [&](const Row& row) {
            Matmul gemm = gemmOf(row, row["groups"], Precision::Fp8Blockwise);
            gemm.isRouted = gemm.batch > 1;
            add("h800-80gb", atRate(gemm.isRouted ? KernelKind::Experts : KernelKind::Fp8Block, gemm, row));
        });
        forEachRow("amd_gemm.csv", "arch dtype batch m n k time_us", [&](const Row& row) {
            const Format format = formatCalled(row.text("dtype"));
            if (row.text("dtype") != "int8")
                add(row.text("arch") == "gfx950" ? "mi355x-288gb" : "mi300x-192gb",
                    {format.kind, {gemmOf(row, row["batch"], format.cast)}, row.seconds()});
        });
    }

    /// The engine spreads tokens evenly, so the rows of other routings have no counterpart.
    void readExperts()
    {
        forEachRow("b200_train_grouped_gemm.csv", "groups m n k stage tflops", [&](const Row& row) {
            Matmul gemm = gemmOf(row, row["groups"], std::nullopt);
            gemm.isRouted = true;
            if (row.text("stage") != "fwd")
                std::swap(gemm.depth, row.text("stage") == "bwd_grad_w" ? gemm.rows : gemm.columns);
            addOfSimuMax(atRate(KernelKind::Experts, gemm, row));
        });
        forEachRow(
            "moe.csv", "gpu dtype tokens hidden expert_ffn_hidden experts top_k tp ep routing time_us",
            [&](const Row& row) {
                if (row.text("routing") != "balanced")
                    return;
                const double copies = std::max(1.0, row["tokens"] * row["top_k"] / row["ep"]);
                const double experts = std::min(copies, row["experts"] / row["ep"]);
                const double hidden = row["hidden"];
                const double inner = row["expert_ffn_hidden"] / row["tp"];
                const auto gemm = [&](double columns, double depth) {
                    return Matmul{.rows = copies / experts,
                                  .columns = columns,
                                  .depth = depth,
                                  .batch = experts,
                                  .cast = formatCalled(row.text("dtype")).cast,
                                  .isRouted = true};
                };
                // Sorting the tokens, the activation, and summing the results.
                const MemoryBound around{bf16Bytes * (copies * (2 * hidden + 3 * inner) + 2 * row["tokens"] * hidden),
                                         4};
                add(row.text("gpu"),
                    {KernelKind::Experts, {gemm(2 * inner, hidden), gemm(hidden, inner), around}, row.seconds()});
            });
    }

    /// The engine runs attention in 16 bits, whatever the GEMMs' format.
    void readAttention()
    {
        forEachRow(
            "attention_prefill.csv", "gpu dtype batch seq_len heads kv_heads head_dim time_us", [&](const Row& row) {
                if (row.text("dtype") == "bf16")
                    add(row.text("gpu"), {KernelKind::Attention,
                                          {ropeOf(row, row["seq_len"]), attentionOf(row, row["head_dim"], false)},
                                          row.seconds()});
            });
        forEachRow("b200_train_attention.csv", "pass batch seq_len heads kv_heads qk_head_dim v_head_dim time_us",
                   [&](const Row& row) {
                       const double headSize = (row["qk_head_dim"] + row["v_head_dim"]) / 2;
                       addOfSimuMax({KernelKind::Attention,
                                     {attentionOf(row, headSize, row.text("pass") == "bwd")},
                                     row.seconds()});
                   });
        forEachRow(
            "attention_decode.csv", "gpu kv_dtype batch context heads kv_heads head_dim time_us", [&](const Row& row) {
                const double queries = row["batch"] * row["heads"];
                const double valuesEach = row["context"] * row["head_dim"];
                const double valueBytes = row.text("kv_dtype") == "fp8" ? 1 : bf16Bytes;
                const FusedAttention attention{4 * queries * valuesEach, row["context"], queries, row["head_dim"],
                                               2 * valueBytes * row["batch"] * row["kv_heads"] * valuesEach};
                add(row.text("gpu"), {KernelKind::Decode, {ropeOf(row, 1), attention}, row.seconds()});
            });
    }

    /// Only NCCL's, since trainers use no other library.
    void readCollectives()
    {
        forEachRow("collectives.csv", "gpu library op ranks nodes bytes time_us", [&](const Row& row) {
            const std::map<std::string_view, TimeCategory> kinds{{"all_gather", TimeCategory::AllGather},
                                                                 {"all_reduce", TimeCategory::AllReduce},
                                                                 {"alltoall", TimeCategory::AllToAll},
                                                                 {"reduce_scatter", TimeCategory::ReduceScatter},
                                                                 {"sendrecv", TimeCategory::SendRecv}};
            if (row.text("library") != "nccl")
                return;
            const Placement group =
                groupOn(row.text("gpu"), static_cast<int>(row["ranks"]), static_cast<int>(row["nodes"]));
            add(row.text("gpu"), {row["nodes"] > 1 ? KernelKind::AcrossNodes : KernelKind::InNode,
                                  {Collective{kinds.at(row.text("op")), row["bytes"], group}},
                                  row.seconds()});
        });
    }

    /// DeepEP's training kernels on DeepSeek-V3's shape. It counts a copy for each node or rank that a token goes to.
    void readDispatches()
    {
        forEachRow("expert_all_to_all.csv", "gpu kernel ep tokens_per_rank combine_gb_per_s", [&](const Row& row) {
            if (row.text("kernel") != "v1-normal")
                return;
            constexpr int gpusPerNode = 8;
            constexpr int multiprocessors = 24;
            const int ranks = static_cast<int>(row["ep"]);
            const int nodes = ranks / gpusPerNode;
            constexpr Routing routing{.experts = 256, .picks = 8, .groups = 8, .topGroups = 4};
            const double toRanks = placesHit(routing, ranks);
            const double toNodes = placesHit(routing, nodes);
            const double tokenBytes = row["tokens_per_rank"] * 7168 * bf16Bytes;
            const Collective combine{TimeCategory::AllToAll,
                                     tokenBytes * routing.picks,
                                     groupOn(row.text("gpu"), ranks, nodes),
                                     {toRanks / routing.picks, toNodes / routing.picks, multiprocessors}};
            add(row.text("gpu"), {KernelKind::Dispatch,
                                  {combine},
                                  tokenBytes * (nodes > 1 ? toNodes : toRanks) / (row["combine_gb_per_s"] * 1e9)});
        });
    }

    Placement groupOn(std::string_view device, int ranks, int nodes)
    {
        const std::string name(device);
        if (!m_nodes.contains(name))
            m_nodes.emplace(name, clusterWithDevice(device).groups.front());
        return placementOn(m_nodes.at(name), ranks, nodes);
    }

    std::filesystem::path m_folder;
    std::map<std::string, NodeGroup> m_nodes;
    std::map<std::string, std::vector<Timing>> m_timings;
};

} // namespace

std::map<std::string, std::vector<Timing>> readKernelTimings(const std::filesystem::path& folder)
{
    return TimingReader(folder).read();
}

} // namespace shardscope::fit
