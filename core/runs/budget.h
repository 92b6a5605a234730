#pragma once

#include <string>

namespace shardscope {

/// What stops a long run. With no failures nothing is lost, and no checkpoint is written.
struct Failures {
    double perThousandGpuDays = 0;
    double restartSeconds = 0;
    double checkpointBytes = 0;
    double checkpointBytesPerS = 1; ///< that each GPU writes
    double checkpointSeconds = 0;   ///< that a save blocks for besides

    bool operator==(const Failures&) const = default;
};

/// What a whole training run is to do and to pay.
struct Budget {
    double tokens = 0;          ///< 0 where it is not known
    double pricePerGpuHour = 0; ///< in any currency; 0 where it is not known
    Failures failures{};

    bool operator==(const Budget&) const = default;
};

/// How a run fares that saves at the best interval (Kokolis et al., arXiv 2410.21680).
struct Goodput {
    double share = 1; ///< of the time, that goes into steps that are kept
    double secondsToFailure = 0;
    double saveSeconds = 0;
    double intervalSeconds = 0;
};

Goodput goodputOf(const Failures& failures, double gpus);

/// With what failures and checkpoints cost.
double daysOf(const Budget& budget, double tokensPerS, double gpus);
double costOf(const Budget& budget, double tokensPerS, double gpus);

/// "93.1% goodput: a failure every 3.2 h, and 12 s to save 98 GiB every 8.8 min". Empty without failures.
std::string describeGoodput(const Failures& failures, double gpus);

} // namespace shardscope
