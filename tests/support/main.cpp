#include "app/window/application.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QApplication>
#include <QTest>

#include <iostream>
#include <map>

namespace shardscope::test {
namespace {

constexpr int skippedStatus = 77;

std::map<std::string, SuiteFactory>& suites()
{
    static std::map<std::string, SuiteFactory> registered;
    return registered;
}

} // namespace

bool addSuite(const char* file, SuiteFactory factory)
{
    const std::string_view path(file);
    const std::size_t start = path.rfind("tests/") + std::string_view("tests/").size();
    suites()[std::string(path.substr(start, path.rfind("_test") - start))] = std::move(factory);
    return true;
}

} // namespace shardscope::test

/// shardscope_tests SUITE [QTest arguments]
int main(int argc, char** argv)
{
    using namespace shardscope;
    const std::string name = argc > 1 ? argv[1] : "";
    const auto suite = test::suites().find(name);
    if (suite == test::suites().end()) {
        std::cerr << "Name a suite:\n";
        for (const auto& [known, factory] : test::suites())
            std::cerr << "  " << known << '\n';
        return 2;
    }
    if (name.starts_with("conformance/") && !std::filesystem::is_directory(test::referenceData())) {
        std::cout << "Skipped: there is no reference data in " << test::referenceData() << '\n';
        return test::skippedStatus;
    }
    // The user's own presets must not change a result.
    const test::Scratch noPresets;
    qputenv("SHARDSCOPE_PROFILES", noPresets.path({}).c_str());
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
    return QTest::qExec(suite->second().get(), argc - 1, argv + 1);
}
