#pragma once

#include "tests/support/fixtures.h"

namespace shardscope::test {

struct Outcome {
    int status = 0;
    QString out;
    QString errors;
};

/// Runs the real program, with no display, in that folder.
Outcome runProgram(const QString& arguments, const Scratch& folder);

/// The same for a line of bash, which finds the program by its name.
Outcome runShell(const QString& line, const Scratch& folder);

} // namespace shardscope::test
