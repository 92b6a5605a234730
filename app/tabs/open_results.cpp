#include "app/tabs/open_results.h"

#include "core/base/ranges.h"
#include "core/runs/sources.h"
#include "core/syntax/text_file.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QMenu>

namespace shardscope {
namespace {

/// A tree of benchmarks, or a table of measured runs, has many sources, and goes by its own name.
QString fileNameOf(const RunSource& file)
{
    return toQt(file.method.empty() && !file.described ? file.name : lastNameOf(file.path));
}

} // namespace

OpenResults::OpenResults(QWidget* parent)
    : QWidget(parent),
      m_choice(comboBox("source", tr("Source"), tr("Which of this tab's files to show"))),
      m_button(
          makeButton("files", tr("Files"),
                     tr("Say which files hold measured runs, close some, or join the other open tables to this one")))
{

    m_choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_choice->setMaximumWidth(230);

    m_button->setMenu(new QMenu(m_button));

    arrange(this, hbox({m_choice, m_button}));
    connect(m_choice, &QComboBox::currentIndexChanged, this, &OpenResults::changed);
    connect(m_button->menu(), &QMenu::aboutToShow, this, &OpenResults::fillMenu);
}

void OpenResults::add(std::shared_ptr<RunTable> table)
{
    if (m_files.empty())
        setTable(std::move(table));
    else
        change([&](RunTable& all) { appendRuns(all, std::move(*table)); });
}

std::optional<std::string> OpenResults::path() const
{
    return m_choice->currentIndex() > 0 ? std::optional(m_files[m_choice->currentIndex() - 1].path) : std::nullopt;
}

std::vector<RunSource> OpenResults::files() const
{
    return filtered(m_files, [this](const RunSource& file) { return path().value_or(file.path) == file.path; });
}

/// A copy is edited, since work in the background may still be reading the table.
void OpenResults::change(const std::function<void(RunTable&)>& edit)
{
    auto edited = std::make_shared<RunTable>(*m_table);
    edit(*edited);
    setTable(std::move(edited));
}

void OpenResults::setTable(std::shared_ptr<const RunTable> table)
{
    m_table = std::move(table);
    m_files = filesOf(*m_table);
    {
        const QSignalBlocker quiet(m_choice);
        m_choice->clear();
        if (m_files.size() > 1)
            m_choice->addItem(m_files.size() == 2 ? tr("Both files") : tr("All %1 files").arg(m_files.size()));
        for (const RunSource& file : m_files) {
            m_choice->addItem(fileNameOf(file));
            m_choice->setItemData(m_choice->count() - 1, literalTip(toQt(file.path)), Qt::ToolTipRole);
        }
    }
    m_choice->setVisible(m_files.size() > 1);
    Q_EMIT changed();
}

void OpenResults::fillMenu()
{
    QMenu* menu = m_button->menu();
    menu->clear();
    qDeleteAll(menu->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
    for (const RunSource& file : m_files) {
        QMenu* own = menu->addMenu(withoutMnemonics(fileNameOf(file)));
        QAction* measured = own->addAction(tr("Holds &Measured Runs"), this, [this, path = file.path](bool isMeasured) {
            change([&](RunTable& all) {
                changeSources(all, [&](RunSource& source) {
                    source.isMeasured = source.path == path ? isMeasured : source.isMeasured;
                });
            });
        });
        measured->setCheckable(true);
        measured->setChecked(file.isMeasured);
        own->addAction(tr("&Close"), this,
                       [this, path = file.path] { change([&](RunTable& all) { removeSource(all, path); }); });
    }
    menu->addSeparator();
    menu->addAction(tr("&Join the Other Open Tables"), this, &OpenResults::joinRequested);
}

} // namespace shardscope
