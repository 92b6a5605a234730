#pragma once

#include <QObject>

#include <functional>
#include <memory>

namespace shardscope::test {

using SuiteFactory = std::function<std::unique_ptr<QObject>()>;

/// A suite is named after its file: tests/core/engine/memory_test.cpp is "core/engine/memory".
bool addSuite(const char* file, SuiteFactory factory);

} // namespace shardscope::test

#define SHARDSCOPE_SUITE(Suite) const bool registered##Suite = addSuite(__FILE__, &std::make_unique<Suite>);
