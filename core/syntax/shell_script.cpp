#include "core/syntax/shell_script.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/scenario/cluster.h"
#include "core/syntax/shell_tests.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace shardscope {
namespace {

constexpr std::size_t mostScriptBytes = std::size_t{4} << 20;

std::optional<int> countIn(std::string_view text)
{
    const std::optional<std::vector<int>> counts = parseCounts(text);
    return counts && counts->size() == 1 && counts->front() <= maxDevices ? std::optional(counts->front())
                                                                          : std::nullopt;
}

bool isAmong(std::string_view word, std::initializer_list<std::string_view> words)
{
    return hasItem(words, word);
}

} // namespace

/// Follows the branches, as far as their tests can be told.
class ShellScript::Runner {
public:
    explicit Runner(ShellScript& script) : m_script(script), m_variables(script.m_variables) {}

    void take(const ShellStatement& statement)
    {
        Words words = statement.words;
        while (!words.empty() && takeKeyword(words.front().text))
            words = words.subspan(1);
        if (!words.empty() && m_blocks.back().awaitsPattern)
            takePattern(words.back(), statement.ending);
        else if (!words.empty())
            takeCommand(words, statement.ending);
        if (statement.ending == Ending::Branch && m_blocks.back().closer == "esac")
            m_blocks.back().awaitsPattern = true;
        m_before = statement.ending;
    }

private:
    using Words = std::span<const ShellWord>;
    using Ending = ShellStatement::Ending;

    struct Block {
        std::string_view closer{};
        Truth outer = Truth::Yes; ///< whether it is reached
        Truth runs = outer;       ///< whether the branch at hand is
        Truth taken = Truth::No;  ///< whether an earlier branch was
        bool awaitsPattern = false;
        std::string subject{}; ///< of a case; of an if, a variable that this branch may give its default
    };

    /// Whether the next command runs.
    Truth reach() const
    {
        const Truth gate = m_before == Ending::And ? m_status : m_before == Ending::Or ? negated(m_status) : Truth::Yes;
        return both(m_blocks.back().runs, gate);
    }

    void enterBranch(Truth holds)
    {
        Block& block = m_blocks.back();
        block.runs = both(block.outer, both(negated(block.taken), holds));
        block.taken = either(block.taken, holds);
    }

    bool takeKeyword(std::string_view word)
    {
        Block& block = m_blocks.back();
        if (word == block.closer) {
            m_blocks.pop_back();
        } else if (isAmong(word, {"if", "while", "{"})) {
            m_blocks.push_back({word == "if" ? "fi" : word == "{" ? "}" : "done", reach()});
            m_before = Ending::Plain;
            m_isInCondition = word != "{";
        } else if (isAmong(word, {"then", "do"})) {
            if (std::exchange(m_isInCondition, false))
                enterBranch(m_status);
            block.subject = std::exchange(m_foundUnset, {});
        } else if (isAmong(word, {"elif", "else"}) && block.closer == "fi") {
            block.runs = both(block.outer, negated(block.taken));
            block.subject.clear();
            m_isInCondition = word == "elif";
        } else {
            return false;
        }
        return true;
    }

    void takePattern(const ShellWord& pattern, Ending ending)
    {
        m_status = either(m_before == Ending::Pipe ? m_status : Truth::No,
                          matchesPattern(m_blocks.back().subject, m_variables.textOf(pattern)));
        if (ending == Ending::Pipe)
            return;
        m_blocks.back().awaitsPattern = false;
        enterBranch(m_status);
    }

    void beginCase(Words words, Ending ending)
    {
        m_blocks.push_back({.closer = "esac", .outer = reach(), .awaitsPattern = true});
        m_blocks.back().subject = m_variables.textOf(words[1]);
        noteTest(words.front().line, m_blocks.back().subject);
        m_before = Ending::Plain;
        if (words.size() > 3)
            takePattern(words.back(), ending);
    }

    /// Its body is gone through once, so its variable is known only if it takes one value.
    void beginLoop(Words words)
    {
        const Truth runs = reach();
        m_blocks.push_back({"done", runs});
        const std::string name(nameAtStartOf(words[1].text));
        m_variables.forget(name);
        if (words.size() == 4 && m_variables.expanded(words.back()).size() == 1 && !contains(words.back().text, ".."))
            m_variables.assign({name + '=' + words.back().text, words.back().line}, runs != Truth::Yes);
    }

    void takeCommand(Words words, Ending ending)
    {
        const std::string& first = words.front().text;
        if (words.size() > 1 && first == "case")
            return beginCase(words, ending);
        if (words.size() > 1 && first == "for")
            return beginLoop(words);
        const bool negates = first == "!" && words.size() > 1;
        Truth status = reach() == Truth::No ? Truth::Unknown : statusOf(words.subspan(negates ? 1 : 0));
        status = negates ? negated(status) : status;
        m_status = m_before == Ending::And  ? both(m_status, status)
                   : m_before == Ending::Or ? either(m_status, status)
                                            : status;
    }

    void noteTest(int line, std::string_view text)
    {
        if (contains(text, "$"))
            m_script.m_openTests[line] = unknownIn(text);
    }

    Truth statusOfTest(Words words)
    {
        const Words inner = words.subspan(1, words.size() - (words.back().text.starts_with(']') ? 2 : 1));
        const std::vector<std::string> texts =
            mapped(inner, [this](const ShellWord& word) { return m_variables.textOf(word); });
        const Truth truth = truthOfTest(texts);
        if (truth == Truth::Unknown)
            m_script.m_openTests[words.front().line] = unknownIn(joined(texts, " "));
        const bool asksIfUnset = truth == Truth::Unknown && texts.size() == 2 && texts.front() == "-z";
        m_foundUnset = asksIfUnset ? unknownIn(texts.back()) : "";
        return truth;
    }

    Truth statusOf(Words words)
    {
        const ShellWord& first = words.front();
        if (isAmong(first.text, {"[", "[[", "test"}))
            return statusOfTest(words);
        if (first.text.starts_with("((") && first.text.size() > 4) {
            const ShellWord formula{first.text.substr(2, first.text.size() - 4), first.line};
            if (m_variables.assignArithmetic(formula, reach() != Truth::Yes))
                return Truth::Yes;
            const std::string value = m_variables.arithmeticOf(formula);
            noteTest(first.line, value);
            return negated(matchesPattern(value, "0"));
        }
        if (words.size() == 1 || first.text == "getopts") {
            // A switch may be kept as the name of the command that it stands for.
            if (const std::string name = m_variables.textOf(first); isAmong(name, {"true", "false", "getopts"}))
                return name == "true" ? Truth::Yes : Truth::No;
        }
        run(words);
        return m_isInCondition ? Truth::Unknown : Truth::Yes;
    }

    /// `if [ -z "$TP" ]; then TP=2; fi` is a default, like `${TP:-2}`.
    bool givesDefault(const ShellWord& word) const
    {
        const Block& block = m_blocks.back();
        const bool isChained = m_before == Ending::And;
        const std::string& unset = isChained ? m_foundUnset : block.subject;
        return (isChained ? block.runs : block.outer) == Truth::Yes && !unset.empty() &&
               word.text.starts_with(unset + '=');
    }

    void run(Words statement)
    {
        const bool isConditional = reach() != Truth::Yes;
        const std::string& first = statement.front().text;
        if (isAmong(first, {"echo", "printf"}))
            return;
        std::vector<ShellWord> command;
        for (const ShellWord& word : statement) {
            if (first == "let" && m_variables.assignArithmetic(word, isConditional))
                continue;
            if (command.empty() && (isAmong(word.text, {"export", "local", "readonly", "declare", "env", "-a", "-i"}) ||
                                    m_variables.assign(word, isConditional && !givesDefault(word))))
                continue;
            for (ShellWord& part : m_variables.expanded(word)) {
                part.line = isConditional && !part.isConditional ? word.line : part.line;
                part.isConditional = part.isConditional || isConditional;
                command.push_back(std::move(part));
            }
        }
        m_script.addFlags(command);
    }

    ShellScript& m_script;
    ShellVariables& m_variables;
    std::vector<Block> m_blocks{Block{}};
    Truth m_status = Truth::Yes; ///< of the commands that are chained so far
    Ending m_before = Ending::Plain;
    bool m_isInCondition = false;
    std::string m_foundUnset; ///< the variable that the latest test asked for with -z
};

ShellScript::ShellScript(std::string_view text, std::string file, const GivenValues& given)
    : m_file(std::move(file)), m_variables(m_file, given)
{
    if (text.size() > mostScriptBytes)
        throw InputError(m_file, {}, "the script is larger than the limit of 4 MiB",
                         "Check that this is the right file");
    // Our own scripts have it in a comment.
    if (const std::optional<std::string_view> rest = after(text, "for WORLD_SIZE="))
        m_worldSize = countIn(rest->substr(0, rest->find_first_not_of("0123456789")));
    takeSlurmDirectives(text);
    Runner runner(*this);
    for (const ShellStatement& statement : statementsOf(text))
        runner.take(statement);
    if (std::ranges::all_of(m_flags, &std::string::empty, &ScriptFlag::name)) {
        for (const auto& [name, words] : m_variables.all())
            addFlags(words);
    }
}

void ShellScript::takeSlurmDirectives(std::string_view text)
{
    for (const std::string_view line : split(text, '\n')) {
        const std::vector<std::string_view> words = wordsOf(line.starts_with("#SBATCH") ? line : "", " \t=");
        if (words.size() < 3)
            continue;
        const std::string_view count = words[2].substr(words[2].rfind(':') + 1);
        const bool isOfNodes = isAmong(words[1], {"--nodes", "-N"});
        if (!countIn(count) || !(isOfNodes || words[1] == "--gpus-per-node" || words[2].starts_with("gpu:")))
            continue;
        for (const std::string_view name : wordsOf(isOfNodes ? "NNODES JOB_NUM_NODES" : "GPUS_PER_NODE GPUS_ON_NODE"))
            m_variables.assign({fmt::format("SLURM_{}={}", name, count)}, false);
    }
}

void ShellScript::addFlags(std::span<const ShellWord> words)
{
    for (const ShellWord& word : words) {
        if (word.isFlag() || &word == words.data())
            m_flags.push_back({{}, {}, word.line});
        ScriptFlag& flag = m_flags.back();
        flag.line = word.isConditional && !flag.isConditional ? word.line : flag.line;
        flag.isConditional = flag.isConditional || word.isConditional;
        if (!word.isFlag()) {
            flag.values.push_back(word.text);
            continue;
        }
        const std::size_t equals = word.text.find('=');
        flag.name = word.text.substr(2, equals - 2);
        if (contains(flag.name, "$")) {
            const std::string place = fmt::format("line {}", word.line);
            const std::string cause =
                fmt::format("the name of the flag --{} cannot be told from the script", flag.name);
            if (std::string name = unknownIn(flag.name); !name.empty())
                throw MissingValue(m_file, place, cause, std::move(name));
            throw InputError(m_file, place, cause, "Write it out, or open the run's log");
        }
        std::ranges::replace(flag.name, '-', '_');
        if (equals != std::string::npos)
            flag.values.push_back(word.text.substr(equals + 1));
    }
}

std::string ShellScript::variableTestedBy(int line) const
{
    const auto later = m_openTests.upper_bound(line);
    return later == m_openTests.begin() ? "" : std::prev(later)->second;
}

std::optional<int> ShellScript::gpus(std::span<const ScriptFlag> flags) const
{
    // By the last such flag, or else by the first such variable. Empty if there is neither.
    const auto stated = [&](std::initializer_list<std::string_view> names, std::string_view variables) {
        std::string value;
        for (const std::string_view variable : wordsOf(variables))
            value = value.empty() ? valueOf(variable).value_or("") : value;
        for (const ScriptFlag& flag : flags)
            value = isAmong(flag.name, names) && !flag.values.empty() ? flag.values.front() : value;
        return value;
    };
    const std::string nodes = stated({"nnodes", "num_nodes"}, "NNODES SLURM_NNODES");
    const std::optional<int> each =
        countIn(stated({"nproc_per_node", "num_gpus"}, "NGPU NPROC_PER_NODE SLURM_GPUS_PER_NODE"));
    const std::optional<int> all = m_worldSize ? m_worldSize : countIn(stated({"num_processes"}, "WORLD_SIZE"));
    const std::optional<int> count = nodes.empty() ? 1 : countIn(nodes);
    // Some clouds count the nodes in WORLD_SIZE.
    if (!count || !each || (all && all != count))
        return all;
    return static_cast<int>(std::min<std::int64_t>(maxDevices, std::int64_t{*count} * *each));
}

} // namespace shardscope
