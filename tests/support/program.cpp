#include "tests/support/program.h"

#include <QProcess>

namespace shardscope::test {

Outcome runProgram(const QString& arguments, const Scratch& folder)
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.setWorkingDirectory(folder.path({}).c_str());
    process.start(SHARDSCOPE_PROGRAM, QProcess::splitCommand(arguments));
    process.waitForFinished(120'000);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1, process.readAllStandardOutput(),
            process.readAllStandardError()};
}

} // namespace shardscope::test
