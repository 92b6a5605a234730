#include <iostream>
#include <shardscope/files.h>
#include <shardscope/presets.h>
#include <shardscope/search.h>
#include <shardscope/simulate.h>
#include <shardscope/version.h>

/// Simulates the example, and then searches the scenario of the files that are named, if any are.
int main(int argc, char** argv)
try {
    shardscope::Scenario scenario = shardscope::exampleScenario();
    scenario.strategy.schedule = shardscope::Schedule::ZbH1;
    std::cout << shardscope::toSeconds(shardscope::simulate(scenario).stepTime()) << " s a step\n";
    if (argc == 1)
        return 0;

    scenario = shardscope::loadScenario({argv + 1, argv + argc}, {{"gpus", "16"}, {"global_batch", "64"}});
    const shardscope::RunList best = shardscope::findStrategies(scenario, {{"tp", "..8"}}).ranked();
    std::cout << shardscope::programName() << " chooses " << best.at(0).strategy << '\n'
              << shardscope::simulate(best.scenarioAt(0)).verdict() << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
