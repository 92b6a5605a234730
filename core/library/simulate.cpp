#include "core/formats/chrome/chrome_trace.h"
#include "core/output/reports.h"
#include "core/step/verdict.h"

#include <shardscope/simulate.h>

namespace shardscope {
namespace {

template <class Enum, class Amount>
std::map<std::string, Amount> byKey(const EnumArray<Enum, Amount>& amounts)
{
    std::map<std::string, Amount> named;
    for (const Enum value : allOf<Enum>())
        named.emplace(keyOf(value), amounts[value]);
    return named;
}

} // namespace

Simulation::Simulation(const Scenario& scenario) : m_result(std::make_shared<const Result>(simulateStep(scenario))) {}

Duration Simulation::stepTime() const
{
    return m_result->stepTime();
}

double Simulation::samplesPerS() const
{
    return m_result->samplesPerS();
}

double Simulation::tokensPerS() const
{
    return m_result->tokensPerS();
}

double Simulation::mfu() const
{
    return m_result->mfu();
}

double Simulation::peakMemoryBytes() const
{
    return m_result->peakMemoryBytes();
}

bool Simulation::fits() const
{
    return m_result->fits();
}

std::string Simulation::verdict() const
{
    return verdictOn(*m_result, breakdownOf(*m_result, busiestStage(*m_result)));
}

std::map<std::string, Duration> Simulation::serializedTimes(int stage) const
{
    return byKey(breakdownOf(*m_result, m_result->stages.at(stage).stage).serialized);
}

std::map<std::string, Duration> Simulation::overlappedTimes(int stage) const
{
    return byKey(breakdownOf(*m_result, m_result->stages.at(stage).stage).overlapped);
}

std::map<std::string, double> Simulation::memoryBytes(int stage) const
{
    return byKey(m_result->stages.at(stage).memory);
}

std::string Simulation::json() const
{
    return simulationJson(*m_result, {}, cautions(m_result->scenario));
}

void Simulation::writeTrace(std::ostream& out) const
{
    writeChromeTrace(out, timelineOf(*m_result));
}

Simulation simulate(const Scenario& scenario)
{
    return Simulation(scenario);
}

} // namespace shardscope
