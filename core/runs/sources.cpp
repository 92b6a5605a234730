#include "core/runs/sources.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <set>
#include <utility>

namespace shardscope {
namespace {

bool hasAnyWord(std::string_view name, std::initializer_list<std::string_view> words)
{
    return std::ranges::any_of(letterWordsOf(name), [&](std::string_view word) { return hasItem(words, word); });
}

constexpr std::size_t settingParts = 7;

std::array<std::string, settingParts> partsOf(const Subject& subject)
{
    const auto& [cluster, stack, precision, mode, sequence, workload] = subject.platform;
    return {cluster,
            stack.empty() ? stack : stack + " stack",
            precision,
            mode,
            sequence > 1 ? fmt::format("sequence {}", sequence) : "",
            workload,
            subject.isMeasured ? "measured" : "simulated"};
}

/// `alike` are of one model.
void label(std::span<Subject* const> alike)
{
    const auto all = mapped(alike, [](const Subject* subject) { return partsOf(*subject); });
    std::array<bool, settingParts> isShared{};
    for (std::size_t part = 0; part < settingParts; ++part)
        isShared[part] = std::ranges::all_of(all, [&](const auto& parts) { return parts[part] == all.front()[part]; });
    for (Subject* subject : alike) {
        std::array parts = partsOf(*subject);
        for (std::size_t part = 0; part < settingParts; ++part)
            parts[part] = isShared[part] ? "" : parts[part];
        const std::string telling = listed({parts.begin(), parts.end()});
        subject->label =
            (subject->model.empty() ? "unnamed model" : subject->model) + (telling.empty() ? "" : " (" + telling + ')');
    }
}

/// Two files of one name are told apart by their folders.
void renameTwins(const std::vector<RunSource>& known, RunTable& more)
{
    const auto hasTwin = [&](const RunSource& source) { return hasItem(known, source.name, &RunSource::name); };
    if (std::ranges::none_of(filesOf(more), hasTwin))
        return;
    changeSources(more, [&](RunSource& source) {
        if (hasTwin(source))
            source.name = (std::filesystem::path(source.path).parent_path().filename() / source.name).string();
    });
}

} // namespace

RunSource ownSourceOf(const RunTable& table)
{
    return {.name = table.name,
            .platform = table.platform,
            .capacityBytes = table.capacityBytes,
            .headroom = table.headroom};
}

RunTable withOwnSource(RunTable table)
{
    const Shared own(ownSourceOf(table));
    for (Run& run : table.runs) {
        if (!run.source.isSet())
            run.source = own;
    }
    return table;
}

void appendRuns(RunTable& table, RunTable more)
{
    more = withOwnSource(std::move(more));
    for (const RunSource& file : table.runs.empty() ? std::vector<RunSource>() : filesOf(more)) {
        if (!file.path.empty())
            removeSource(table, file.path);
    }
    if (table.runs.empty()) {
        table = std::move(more);
        return;
    }
    renameTwins(filesOf(table), more);
    table.name.append(" and ").append(more.name);
    table.runs.reserve(table.runs.size() + more.runs.size());
    std::ranges::move(more.runs, std::back_inserter(table.runs));
    const auto keepIfShared = [&](auto RunTable::* member) {
        if (table.*member != more.*member)
            table.*member = {};
    };
    keepIfShared(&RunTable::capacityBytes);
    keepIfShared(&RunTable::headroom);
    keepIfShared(&RunTable::budget);
    keepIfShared(&RunTable::platform);
}

void removeSource(RunTable& table, std::string_view path)
{
    std::erase_if(table.runs, [path](const Run& run) { return run.source->path == path; });
}

void changeSources(RunTable& table, const std::function<void(RunSource&)>& change)
{
    // The old ones are kept, so that no new one can take the address of one.
    std::map<const RunSource*, std::pair<Shared<RunSource>, Shared<RunSource>>> changed;
    for (Run& run : table.runs) {
        const auto [entry, isNew] = changed.try_emplace(&*run.source);
        if (isNew) {
            RunSource source = *run.source;
            change(source);
            entry->second = {run.source, Shared(std::move(source))};
        }
        run.source = entry->second.second;
    }
}

std::vector<RunSource> filesOf(const RunTable& table)
{
    std::vector<RunSource> files;
    std::set<const RunSource*> seen;
    const RunSource* last = nullptr;
    for (const Run& run : table.runs) {
        if (std::exchange(last, &*run.source) != &*run.source && seen.insert(&*run.source).second &&
            !hasItem(files, run.source->path, &RunSource::path))
            files.push_back(*run.source);
    }
    return files;
}

bool soundsMeasured(std::string_view name)
{
    return hasAnyWord(name, {"backend", "pytorch", "measured", "measurements", "real"}) && !soundsSimulated(name);
}

bool soundsSimulated(std::string_view name)
{
    return hasAnyWord(name, {"simulated", "simulation", "sim", "predicted"});
}

std::string Subject::conditions() const
{
    // Another tool's file that does not say "measured" may still be.
    return listed(filtered(partsOf(*this), [this](const std::string& part) {
        return part != keyOf(Mode::Train) && part != platform.workload &&
               (part != "simulated" || !platform.stack.empty());
    }));
}

std::vector<Subject> subjectsOf(std::span<const Run> runs, std::span<const std::size_t> rows)
{
    std::vector<Subject> subjects;
    std::map<std::tuple<std::string_view, const Platform&, bool>, std::size_t> indices;
    // A large table has few sources and models, and comparing those is far quicker than comparing platforms.
    constexpr std::size_t mostRecent = 32;
    std::vector<std::pair<const Run*, std::size_t>> recent;
    for (const std::size_t row : rows) {
        const Run& run = runs[row];
        auto alike = std::ranges::find_if(recent, [&](const auto& entry) {
            return run.source.isSameAs(entry.first->source) && run.model == entry.first->model;
        });
        if (alike == recent.end()) {
            const auto [entry, isNew] =
                indices.try_emplace({run.model, run.source->platform, run.isMeasured()}, subjects.size());
            if (isNew)
                subjects.push_back({run.model, run.source->platform, run.isMeasured()});
            if (recent.size() == mostRecent)
                recent.clear();
            alike = recent.emplace(recent.end(), &run, entry->second);
        }
        subjects[alike->second].rows.push_back(row);
    }
    std::map<std::string_view, std::vector<Subject*>> byModel;
    for (Subject& subject : subjects)
        byModel[subject.model].push_back(&subject);
    for (const auto& [model, alike] : byModel)
        label(alike);
    return subjects;
}

} // namespace shardscope
