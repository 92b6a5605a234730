#include "app/cli/command.h"

namespace shardscope {

std::vector<Command> allCommands()
{
    return {simulateCommand(), explainCommand(),   searchCommand(),   predictCommand(),
            plotCommand(),     reportCommand(),    lessonCommand(),   runCommand(),
            launchCommand(),   calibrateCommand(), diagnoseCommand(), inspectCommand(),
            synthCommand(),    listCommand(),      examplesCommand(), manualCommand()};
}

} // namespace shardscope
