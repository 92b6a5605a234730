#pragma once

#include "core/syntax/flags.h"

namespace shardscope {

struct Option {
    std::string_view flag;
    std::string_view value; ///< what stands for the value in the help; empty for a switch
    std::string_view help;
    std::string_view group = "Options";
    bool isList = false; ///< given again, its values are joined with commas
};

struct Arguments {
    std::vector<std::string> operands;
    Flags flags;

    bool has(std::string_view flag) const { return flags.contains(flag); }

    std::optional<JsonNode> find(std::string_view flag) const { return flagIn(flags, flag); }
    /// Empty if the flag was not given.
    std::string text(std::string_view flag) const { return has(flag) ? flags.find(flag)->second : ""; }
    std::optional<int> count(std::string_view flag, int minimum, int maximum) const;

    template <class Enum>
    std::optional<Enum> choice(std::string_view flag, std::span<const Enum> offered = allOf<Enum>()) const
    {
        return choiceIn<Enum>(flags, flag, offered);
    }

    /// Throws InputError if the flag was not given.
    const std::string& required(std::string_view flag, std::string_view example) const;
};

struct Command {
    std::string_view name;
    std::string_view summary;
    Option operands;
    std::vector<Option> options;
    std::string_view examples;

    /// Returns what goes to stdout. That and the warnings are printed only if it succeeds.
    std::string (*run)(const Arguments& arguments, Warnings& warnings);
    /// The flags that name a file to write. They are checked before the work, and none may replace a file that is read.
    std::vector<std::string_view> outputs{};
};

/// Checks the command's outputs, and runs it.
std::string execute(const Command& command, const Arguments& arguments, Warnings& warnings);

/// A command has done only part of its work. What it has to say of that part is still printed.
class PartlyDone : public std::runtime_error {
public:
    PartlyDone(const std::string& message, const std::string& output)
        : std::runtime_error(message), m_output(std::make_shared<std::string>(output))
    {
    }

    const std::string& output() const { return *m_output; }

private:
    std::shared_ptr<const std::string> m_output; ///< so that copying cannot throw
};

Command simulateCommand();
Command explainCommand();
Command searchCommand();
Command predictCommand();
Command plotCommand();
Command reportCommand();
Command lessonCommand();
Command runCommand();
Command launchCommand();
Command calibrateCommand();
Command inspectCommand();
Command diagnoseCommand();
Command synthCommand();
Command listCommand();
Command examplesCommand();
Command manualCommand();

/// In the order of the help.
std::vector<Command> allCommands();
inline constexpr std::string_view programSummary = "How should this model be split over these GPUs, and why?";

inline constexpr Option jsonOption{"--json", "", "Print one JSON object, in seconds and bytes"};
inline constexpr Option columnOption{
    "--column", "OURS=THEIRS", "A foreign CSV's header for one of our columns, such as dp=replicas or latency:ms=step",
    "Options", true};
inline constexpr Option setOption{
    "--set", "NAME=VALUE", "A value that a job file leaves open: a script's variable, or vocab_size", "Options", true};
inline constexpr Option passTimesOption{
    "--pass-times", "F,I,W",
    "A schedule in these times for the forward pass and the two gradients, with no model; / parts the stages"};
inline constexpr Option sendTimeOption{"--send-time", "T", "With --pass-times, what a send takes (default 0)"};
inline constexpr Option readAsOption{"--read-as", "FAMILY",
                                     "Read a config.json as this family, though the model may differ"};
inline constexpr Option calibrationOption{
    "--calibration", "FILE", "Measured rates for the cluster: ours, or DistIR's, which also selects its stack and SGD"};

} // namespace shardscope
