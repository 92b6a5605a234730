#include "app/cli/command.h"
#include "app/cli/terminal_progress.h"
#include "core/base/ranges.h"
#include "core/syntax/text_file.h"

#include <future>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <shardscope/version.h>

namespace py = pybind11;

namespace shardscope {
namespace {

const Command& commandNamed(std::string_view name)
{
    static const std::array commands{simulateCommand(), searchCommand(), inspectCommand(), predictCommand()};
    const auto* const found = std::ranges::find(commands, name, &Command::name);
    if (found == commands.end())
        throw py::key_error(std::string(name));
    return *found;
}

/// Python handles signals only when it is asked to, so the work has a thread of its own while this one keeps asking.
std::pair<std::string, Warnings> run(std::string_view name, std::vector<std::string> operands, Flags flags)
{
    const Command& command = commandNamed(name);
    const Arguments arguments{std::move(operands), std::move(flags)};
    Warnings warnings;
    std::stop_source interruption;
    std::future<std::string> output = std::async(std::launch::async, [&] {
        TerminalProgress::leaveThisThreadTo(interruption.get_token());
        return execute(command, arguments, warnings);
    });
    const auto hasEnded = [&output] {
        const py::gil_scoped_release unlocked;
        return output.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready;
    };
    while (!hasEnded()) {
        if (!interruption.stop_requested() && PyErr_CheckSignals() != 0)
            interruption.request_stop();
    }
    if (interruption.stop_requested())
        throw py::error_already_set();
    return {output.get(), std::move(warnings)};
}

} // namespace
} // namespace shardscope

PYBIND11_MODULE(_native, module)
{
    using namespace shardscope;
    module.attr("version") = programVersion();
    py::register_exception<InputError>(module, "InputError", PyExc_ValueError);
    py::register_exception<WriteError>(module, "WriteError", PyExc_OSError);
    py::class_<Option>(module, "Option")
        .def_readonly("flag", &Option::flag)
        .def_readonly("value", &Option::value)
        .def_readonly("help", &Option::help);
    module.def("options", [](std::string_view name) { return commandNamed(name).options; });
    module.def("run", &run);
}
