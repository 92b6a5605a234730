#include "core/lessons/lesson.h"
#include "core/syntax/json_parsing.h"
#include "core/tensors/sharding.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

// Every tensor is scaled down to a small square of whole numbers, which are taken modulo a prime so that sums are
// exact.
constexpr int side = 32;
constexpr std::int64_t modulus = 1'000'003;
using Square = std::array<std::array<std::int64_t, side>, side>;

/// What one GPU has of a tensor. It may read no value outside its rows and columns.
struct Part {
    std::vector<int> rows;
    std::vector<int> columns;
    Square values{};
};

std::vector<int> indicesOf(const TensorSide& whole, int gpu)
{
    std::vector<int> indices;
    for (const auto& [from, to] : sharesOf(whole, gpu)) {
        for (int index = qRound(from * side); index < qRound(to * side); ++index)
            indices.push_back(index);
    }
    return indices;
}

int placeIn(const Cut& group, int gpu)
{
    return gpu / group.stride % group.parts;
}

/// The GPUs that differ from this one only in those groups.
std::vector<int> peersOf(int gpu, const Cuts& groups)
{
    std::vector<int> peers{gpu};
    for (const Cut& group : groups) {
        std::vector<int> more;
        for (const int peer : peers) {
            for (int place = 0; place < group.parts; ++place)
                more.push_back(peer + (place - placeIn(group, peer)) * group.stride);
        }
        peers = more;
    }
    return peers;
}

void forEachValue(const Part& part, const std::function<void(int, int)>& visit)
{
    for (const int row : part.rows) {
        for (const int column : part.columns)
            visit(row, column);
    }
}

Square productOf(const Part& left, const Part& right)
{
    Square product{};
    for (const int row : left.rows) {
        for (const int column : right.columns) {
            // By place and not by index, as a GPU would, so that cuts that do not line up give a wrong result.
            for (std::size_t inner = 0; inner < left.columns.size(); ++inner)
                product[row][column] +=
                    left.values[row][left.columns[inner]] * right.values[right.rows.at(inner)][column];
            product[row][column] %= modulus;
        }
    }
    return product;
}

/// A tensor on all the GPUs of a stage, beside what one GPU alone would have worked out.
struct Spread {
    Part whole;
    std::vector<Part> parts;

    Spread(const ShardedTensor& tensor, int gpus) : whole{indicesOf({}, 0), indicesOf({}, 0)}, parts(gpus)
    {
        for (int gpu = 0; gpu < gpus; ++gpu)
            parts[gpu] = {indicesOf(tensor.rows, gpu), indicesOf(tensor.columns, gpu)};
    }

    bool isCutLike(const Spread& other) const
    {
        return std::ranges::equal(parts, other.parts, [](const Part& one, const Part& two) {
            return one.rows == two.rows && one.columns == two.columns;
        });
    }

    /// Whether the terms that the GPUs have add up to the uncut result.
    bool isRight(const Cuts& summands) const
    {
        bool right = true;
        for (int gpu = 0; gpu < std::ssize(parts); ++gpu) {
            const std::vector<int> peers = peersOf(gpu, summands);
            forEachValue(parts[gpu], [&](int row, int column) {
                const std::int64_t sum = sumOf(peers, [&](int peer) { return parts.at(peer).values[row][column]; });
                right = right && sum % modulus == whole.values[row][column];
            });
        }
        return right;
    }
};

Spread dealtOut(const ShardedTensor& tensor, int gpus, std::mt19937& random)
{
    Spread spread(tensor, gpus);
    std::vector<Square> terms(peersOf(0, tensor.summands).size());
    for (Square& term : terms) {
        forEachValue(spread.whole, [&](int row, int column) {
            term[row][column] = static_cast<std::int64_t>(random() % modulus);
            spread.whole.values[row][column] = (spread.whole.values[row][column] + term[row][column]) % modulus;
        });
    }
    for (int gpu = 0; gpu < gpus; ++gpu) {
        const std::vector<int> peers = peersOf(gpu, tensor.summands);
        const Square& term = terms[std::ranges::find(peers, gpu) - peers.begin()];
        Part& part = spread.parts[gpu];
        forEachValue(part, [&](int row, int column) { part.values[row][column] = term[row][column]; });
    }
    return spread;
}

/// As if all experts had the same weights.
ShardedTensor oneOfStack(ShardedTensor weights)
{
    for (TensorSide* cut : {&weights.rows, &weights.columns})
        std::erase_if(cut->cuts,
                      [&](const Cut& by) { return weights.isStack && (by.by == "ep" || by.stride == Cut::everyPart); });
    return weights;
}

Spread carriedOut(const ShardingStep& step, const Spread& input, std::mt19937& random)
{
    const auto gpus = static_cast<int>(input.parts.size());
    Spread output(step.output, gpus);
    if (step.multiplies) {
        const Spread right = dealtOut(oneOfStack(step.inputs[1]), gpus, random);
        output.whole.values = productOf(input.whole, right.whole);
        for (int gpu = 0; gpu < gpus; ++gpu)
            output.parts[gpu].values = productOf(input.parts[gpu], right.parts[gpu]);
        return output;
    }
    output.whole = input.whole;
    const bool adds = isAnyOf(step.kind, {TimeCategory::AllReduce, TimeCategory::ReduceScatter});
    for (int gpu = 0; gpu < gpus; ++gpu) {
        Part& part = output.parts[gpu];
        for (const int peer : peersOf(gpu, {step.group})) {
            forEachValue(input.parts.at(peer), [&](int row, int column) {
                std::int64_t& value = part.values[row][column];
                value = ((adds ? value : 0) + input.parts[peer].values[row][column]) % modulus;
            });
        }
    }
    return output;
}

class ShardingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theCutsAndCollectivesGiveTheUncutResult_data()
    {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("settings");
        for (const char* settings :
             {"dp: 4", "tp: 4", "dp: 2, tp: 2, zero: 1", "dp: 2, tp: 4, sequence_parallel: on", "dp: 4, zero: 2",
              "dp: 4, tp: 2, zero: 3", "dp: 8, zero: 3, shard_group: 4", "cp: 4, tp: 2, sequence_parallel: on",
              "dp: 2, cp: 4, cp_method: all-to-all", "tp: 2, pp: 4, recompute: full"})
            QTest::newRow(settings) << "llama-3.1-8b" << settings;
        for (const char* settings :
             {"dp: 4, ep: 4", "dp: 8, ep: 2, zero: 1", "dp: 4, tp: 2, ep: 4, sequence_parallel: on"})
            QTest::newRow(settings) << "mixtral-8x7b" << settings;
    }

    void theCutsAndCollectivesGiveTheUncutResult()
    {
        QFETCH(const QString, model);
        QFETCH(const QString, settings);
        Warnings warnings;
        const Scenario scenario = withChanges(scenarioOf(model.toStdString(), 1, 1, 1, 8, 4096),
                                              parseYaml("{" + settings.toStdString() + "}", "test"), warnings);
        const Sharding sharding = shardingOf(simulateStep(scenario));
        const int gpus = deviceCount(scenario.cluster) / scenario.strategy.pp;
        std::mt19937 random(1);
        std::optional<Spread> flowing;
        int products = 0;
        for (const ShardingStep& step : sharding.steps) {
            const ShardedTensor& first = step.inputs.front();
            if (first.stage != step.output.stage || (step.multiplies && step.output.isStack))
                continue;
            Spread input = dealtOut(first, gpus, random);
            // In a dense layer each operation takes just what the one before left. A router branches off.
            const bool follows = !step.isAside && flowing && flowing->isCutLike(input);
            QVERIFY2(follows || step.isAside || !flowing || expertsOf(scenario.model), step.title().c_str());
            if (follows && flowing->isRight(first.summands))
                input = *flowing;
            const Spread output = carriedOut(step, input, random);
            const bool sortsTokens =
                !step.multiplies && isCompute(step.kind) && !output.isCutLike(input) && expertsOf(scenario.model);
            QVERIFY2(sortsTokens || output.isRight(step.output.summands), step.title().c_str());
            products += step.multiplies ? 1 : 0;
            if (!step.isAside)
                flowing = output;
        }
        // Four matrices, each forward and for two gradients.
        QVERIFY(products >= 12);
    }

    void itsShapesAndBytesAreTheModels()
    {
        // Llama 3.1 8B has a width of 4096 and an MLP of 14336, whose gate and up matrices are one.
        const Sharding sharding = shardingOf(simulateStep(scenarioOf("llama-3.1-8b", 2, 4, 1, 2, 1024)));
        const auto stepCalled = [&](const char* words) {
            return sharding.steps[chosenStepOf(sharding, {{"--operation", words}})];
        };
        const ShardingStep up = stepCalled("forward MLP up");
        QCOMPARE(up.inputs[0].rows.size, 2.0 * 1024);
        QCOMPARE(up.inputs[0].ownBytes(), 1024.0 * 4096 * 2);
        QCOMPARE(up.inputs[1].columns.size, 2.0 * 14336);
        QCOMPARE(up.inputs[1].ownBytes(), 4096.0 * 2 * 14336 / 4 * 2);
        const ShardingStep sum = stepCalled("forward all-reduce MLP down");
        QCOMPARE(sum.bytes, 1024.0 * 4096 * 2);
        QCOMPARE(sum.output.valueBytes, 2.0);
        QCOMPARE(describeCuts(sum.inputs[0]), "rows by dp, to be summed over tp");
        VERIFY_CONTAINS(errorOf([&] { stepCalled("nothing"); }), "no operation of this layer");
    }
};

SHARDSCOPE_SUITE(ShardingTest)

} // namespace
} // namespace shardscope::test

#include "sharding_test.moc"
