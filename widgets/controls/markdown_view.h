#pragma once

#include <QTextBrowser>

#include <filesystem>

namespace shardscope {

/// Markdown from a lesson, as tall as its text. HTML in it stays text, links open nothing by themselves, and pictures
/// come only from the lesson's folder.
class MarkdownView final : public QTextBrowser {
    Q_OBJECT

public:
    explicit MarkdownView(QWidget* parent = nullptr);

    void showMarkdown(const QString& markdown, const std::filesystem::path& folder = {});

Q_SIGNALS:
    /// A link such as (#bubble), without its mark.
    void termChosen(const QString& anchor);

protected:
    void changeEvent(QEvent* event) override;

private:
    void typeset();

    QString m_markdown;
    std::filesystem::path m_folder;
};

} // namespace shardscope
