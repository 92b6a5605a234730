#include "tests/support/program.h"

#include <QFileInfo>
#include <QProcess>

namespace shardscope::test {

namespace {

Outcome outcomeOf(const QString& program, const QStringList& arguments, const Scratch& folder)
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    environment.insert("PATH", QFileInfo(SHARDSCOPE_PROGRAM).path() + ':' + environment.value("PATH"));
    QProcess process;
    process.setProcessEnvironment(environment);
    process.setWorkingDirectory(folder.path({}).c_str());
    process.start(program, arguments);
    process.waitForFinished(120'000);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1, process.readAllStandardOutput(),
            process.readAllStandardError()};
}

} // namespace

Outcome runProgram(const QString& arguments, const Scratch& folder)
{
    return outcomeOf(SHARDSCOPE_PROGRAM, QProcess::splitCommand(arguments), folder);
}

Outcome runShell(const QString& line, const Scratch& folder)
{
    return outcomeOf("bash", {"-c", line}, folder);
}

} // namespace shardscope::test
