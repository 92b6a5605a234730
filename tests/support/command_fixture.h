#pragma once

#include "tests/support/program.h"
#include "tests/support/window_fixture.h"

#include <QJsonDocument>

namespace shardscope::test {

/// For a suite that gives the same files to the window and to the commands.
class CommandFixture : public WindowFixture {
protected:
    Outcome run(const QString& arguments) { return runProgram(arguments, scratch()); }
    QJsonDocument jsonOf(const QString& arguments)
    {
        return QJsonDocument::fromJson(run(arguments + " --json").out.toUtf8());
    }
};

} // namespace shardscope::test
