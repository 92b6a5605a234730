#include "tests/support/madmax_oracle.h"

#include <QJsonArray>

#include <cmath>

namespace shardscope::test {
namespace {

struct Level {
    QString word;
    double degree = 1;
    bool crossesNodes = false;
};

struct Spread {
    std::vector<Level> levels;
    double batch = 1;

    double degreeOf(const char* word) const
    {
        const auto level = std::ranges::find(levels, QString(word), &Level::word);
        return level != levels.end() ? level->degree : 1;
    }
};

struct Product {
    Spread spread;
    double weightBytes = 0;
    double flops = 0; ///< for a sample, as are the bytes of its activations
    double activationBytes = 0;
    bool isFrozen = false;
    bool hasExperts = false;
    bool sumsForward = true;
    bool sumsBackward = true;
};

class Oracle {
public:
    Oracle(QJsonObject model, QJsonObject system, QJsonObject task)
        : m_model(std::move(model)), m_system(std::move(system)), m_task(std::move(task))
    {
    }

    OracleStep run() &&
    {
        if (m_isDlrm)
            addMlp("num_bot_mlp_layers", "freeze_bot_mlp", 1, 1);
        m_join = m_chain.size();
        addTransformer();
        if (m_isDlrm)
            addMlp("num_top_mlp_layers", "freeze_top_mlp", m_experts, m_active);
        runForward();
        m_computeAt = m_trafficAt = std::max(m_computeAt, m_trafficAt);
        if (m_task["type"] != "inference")
            runBackward();
        m_step.seconds = std::max(m_computeAt, m_trafficAt);
        return m_step;
    }

private:
    double model(const char* key) const { return m_model.value(key).toDouble(); }
    double system(const char* key) const { return m_system.value(key).toDouble(); }
    bool isFrozen(const char* key) const { return m_task.value(key).toBool(); }

    Spread spreadOf(const QString& layers) const
    {
        const QJsonArray words = m_task.value(layers + "_parallel").toArray();
        Spread spread{{}, m_task.value("local_" + layers + "_bs").toDouble()};
        for (int level = 0; level < words.size(); ++level)
            spread.levels.push_back({words[level].toString(),
                                     m_task.value(layers + "_parallel_degree")[level].toDouble(),
                                     level + 1 == words.size() && system("num_nodes") > 1});
        return spread;
    }

    double tokens() const
    {
        return m_model.contains("patch_dim") ? std::pow(std::ceil(model("image_size") / model("patch_dim")), 2)
                                             : model("transformer_seq_len");
    }

    void addMlp(const char* count, const char* freeze, double experts, double active)
    {
        const double width = model("mlp_dim");
        for (int index = 0; index < model(count); ++index)
            m_chain.push_back({spreadOf("mlp"), experts * m_bytes * width * width, 2 * active * width * width,
                               m_bytes * width, isFrozen(freeze), experts > 1, index % 2 == 1, index % 2 == 0});
    }

    void addTransformer()
    {
        const double width = model("attention_dim");
        const double inner = model("transformer_fc_dim");
        const double bytes = m_bytes * tokens() * width;
        for (int index = 0; index < model("num_transformer_layers"); ++index) {
            const bool frozen =
                isFrozen("freeze_transformer") || index >= m_task.value("min_frozen_layer").toInt(maxLayers);
            m_chain.push_back(
                {spreadOf("transformer"), 4 * m_bytes * width * width, 8 * tokens() * width * width, bytes, frozen});
            m_chain.push_back({spreadOf("transformer"), 2 * m_experts * m_bytes * width * inner,
                               4 * m_active * tokens() * width * inner, bytes, frozen, m_experts > 1});
        }
    }

    double compute(TimeCategory kind, double seconds, double ready)
    {
        m_step.sums[kind] += seconds;
        return m_computeAt = std::max(m_computeAt, ready) + seconds;
    }

    double communicate(TimeCategory kind, double bytes, const Level& level, double ready)
    {
        const double inner = system("num_nvlinks") * system("bw_per_nvlink") / 2 * system("nvlink_util");
        const double outer = system("num_ibroce_ports") * system("ibroce_bw") / 2 * system("ibroce_util") /
                             (system("num_devices") / system("num_nodes"));
        const double blend = kind == TimeCategory::AllToAll ? 0 : system("ar_perc_intra");
        const double rate = (level.crossesNodes ? blend * inner + (1 - blend) * outer : inner) *
                            (kind == TimeCategory::AllGather || kind == TimeCategory::ReduceScatter ? 2 : 1);
        m_step.sums[kind] += bytes / rate;
        return m_trafficAt = std::max(m_trafficAt, ready) + bytes / rate;
    }

    double gather(const Product& product, double ready)
    {
        const Level& first = product.spread.levels.front();
        return first.word == "fsdp" ? communicate(TimeCategory::AllGather,
                                                  product.weightBytes / product.spread.degreeOf("tp"), first, ready)
                                    : 0;
    }

    /// To the experts or back. Each rank routes its share of the tokens, and ranks that share an expert pool theirs.
    double route(const Product& product, const Level& level, TimeCategory pooling, double ready)
    {
        const double bytes = m_active * product.activationBytes * product.spread.batch / level.degree;
        const double slices = level.degree / std::gcd(static_cast<int>(level.degree), static_cast<int>(m_experts));
        ready = communicate(TimeCategory::AllToAll, bytes, level, ready);
        return slices > 1 ? communicate(pooling, slices * bytes, level, ready) : ready;
    }

    /// Returns when the next product has its input.
    double issue(const Product& product, bool backward, double ready)
    {
        const Spread& spread = product.spread;
        const double tp = spread.degreeOf("tp");
        const double peak = system(m_bytes == 4 ? "f32_flops" : "f16_flops") * system("flops_util");
        const double bytes = product.activationBytes * spread.batch;
        if (product.hasExperts && tp > 1)
            ready = route(product, *std::ranges::find(spread.levels, QString("tp"), &Level::word),
                          TimeCategory::AllGather, std::max(ready, m_computeAt));
        const bool trains = backward && !product.isFrozen;
        const double end = ready =
            compute(TimeCategory::Gemm, (trains ? 2 : 1) * product.flops * spread.batch / tp / peak, ready);
        for (const Level& level : spread.levels) {
            if (level.word == "tp" && product.hasExperts)
                ready = communicate(TimeCategory::AllGather, bytes, level,
                                    route(product, level, TimeCategory::ReduceScatter, end));
            else if (level.word == "tp" && (backward ? product.sumsBackward : product.sumsForward))
                ready = communicate(TimeCategory::AllReduce, bytes, level, end);
            else if (level.word == "fsdp" && trains)
                communicate(TimeCategory::ReduceScatter, product.weightBytes / tp, level, end);
            else if (level.word == "ddp" && trains)
                communicate(TimeCategory::AllReduce, product.weightBytes / tp / spread.degreeOf("fsdp"), level, end);
        }
        return ready;
    }

    double lookedUpBytes() const
    {
        const double values = m_isDlrm ? model("num_tables") * model("pooling_size") * model("emb_dim")
                                       : 2 * tokens() * model("attention_dim");
        return values * model("bytes_per_emb_param") * m_embedding.batch / m_embedding.degreeOf("mp");
    }

    double lookUp(double ready)
    {
        return compute(TimeCategory::Embedding, lookedUpBytes() / (system("mem_bw") * system("mem_bw_util")), ready);
    }

    double exchangeEmbeddings(bool backward)
    {
        double end = 0;
        for (const Level& level : m_embedding.levels) {
            if (level.word == "mp")
                end = communicate(TimeCategory::AllToAll, 2 * lookedUpBytes() / level.degree, level, m_computeAt);
            else if (backward)
                end = communicate(TimeCategory::AllReduce, lookedUpBytes(), level, m_computeAt);
        }
        return end;
    }

    void runForward()
    {
        lookUp(0);
        const double vectorsAt = exchangeEmbeddings(false);
        std::vector<double> ends{0, 0};
        double ready = 0;
        for (std::size_t index = 0; index < m_chain.size(); ++index) {
            ready = std::max({ready, gather(m_chain[index], ends[index]), index == m_join ? vectorsAt : 0});
            ready = issue(m_chain[index], false, ready);
            ends.push_back(m_computeAt);
        }
    }

    void runBackward()
    {
        const bool trainsEmbedding = !isFrozen("freeze_emb");
        const std::size_t firstTrained = std::ranges::find(m_chain, false, &Product::isFrozen) - m_chain.begin();
        const std::size_t last = std::min(firstTrained, trainsEmbedding ? m_join : firstTrained);
        const bool prefetches = m_model["type"] == "ViT";
        std::vector<double> ends{0, 0};
        double ready = prefetches ? gather(m_chain.back(), 0) : 0;
        double gradientsAt = 0;
        for (std::size_t index = m_chain.size(); index-- > last;) {
            const double nextAt = prefetches && index > last ? gather(m_chain[index - 1], ends.back()) : 0;
            ready = std::max(ready, prefetches ? 0 : gather(m_chain[index], ends[ends.size() - 2]));
            ready = std::max(nextAt, issue(m_chain[index], true, ready));
            ends.push_back(m_computeAt);
            if (index == m_join && trainsEmbedding)
                gradientsAt = exchangeEmbeddings(true);
        }
        if (trainsEmbedding)
            lookUp(gradientsAt);
    }

    QJsonObject m_model;
    QJsonObject m_system;
    QJsonObject m_task;
    bool m_isDlrm = m_model.contains("mlp_dim");
    double m_bytes = model("bytes_per_nonemb_param");
    double m_experts = m_model.value("num_experts").toDouble(1);
    double m_active = m_model.value("num_active_experts").toDouble(1);
    Spread m_embedding = spreadOf("emb");
    std::vector<Product> m_chain;
    std::size_t m_join = 0;
    double m_computeAt = 0;
    double m_trafficAt = 0;
    OracleStep m_step;
};

} // namespace

OracleStep madMaxOracle(const QJsonObject& model, const QJsonObject& system, const QJsonObject& task)
{
    return Oracle(model, system, task).run();
}

} // namespace shardscope::test
