#include "core/engine/simulator.h"
#include "core/presets/presets.h"

#include <iostream>

int main()
{
    shardscope::Scenario scenario = shardscope::exampleScenario();
    scenario.strategy.schedule = shardscope::Schedule::ZbH1;
    std::cout << shardscope::toSeconds(shardscope::simulate(scenario).stepTime()) << " s a step\n";
}
