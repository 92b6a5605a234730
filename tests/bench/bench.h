#pragma once

#include "core/scenario/scenario.h"

#include <chrono>
#include <functional>

namespace shardscope::bench {

class Stopwatch {
public:
    double milliseconds() const { return toMilliseconds(std::chrono::steady_clock::now() - m_start); }

private:
    std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
};

double millisecondsOf(const std::function<void()>& work);
double medianOf(std::vector<double> values);

/// Of this process so far.
double peakResidentMB();

/// Of the heap, now.
double allocatedMB();

void report(std::string_view what, std::string_view figures, std::string_view target = {});
void reportTimes(std::string_view what, const std::vector<double>& milliseconds, std::string_view target = {});

/// Each of a series of timings counts with its median of several rounds, to tell what is slow from a moment when the
/// machine was busy.
void reportSeries(std::string_view what, const std::function<std::vector<double>()>& round, std::string_view target);

Scenario gpt3On512();
Scenario llama70On512();
Scenario llama405On16384();

// The parts. Each runs in a process of its own, so that its memory is its own.
void searchRate();
void searchThreads();
void wholeSearch();
void start();
void firstFrame(const std::string& scenarioFile);
void degreeChanges();
void timelineFrames();
void scatterFrames();
void scaling();
void mixedClusters();
void servingSearches();
void millionDistirRows();
void millionOwnRows();
void exampleStudy();
void profilerTrace();
void ownTrace();
void diagnosedRanks();

inline constexpr const char* firstFrameFlag = "--first-frame";

} // namespace shardscope::bench
