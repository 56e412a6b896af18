#include "app/views/common/figure_widget.h"
#include "app/views/registry.h"

#include <QAccessibleWidget>
#include <QPointer>

#include <ranges>

namespace maskscope {
namespace {

constexpr auto exposedProperty = "exposesCells";

/// Empty if there is no figure or no frame.
AccessibleTable createTable(const FigureWidget* figure) {
    const Frame* frame = figure != nullptr ? figure->getEditor().getFrame() : nullptr;
    if (frame == nullptr)
        return {};
    return getShownView(*frame).createAccessibleTable(figure->getEditor().viewState.getPaintContext());
}

class AccessibleCell : public QAccessibleInterface, public QAccessibleTableCellInterface {
public:
    AccessibleCell(FigureWidget* figure, Cell cell) : figure_(figure), cell_(cell) {}

    [[nodiscard]] bool isValid() const override {
        const AccessibleTable table = createTable(figure_);
        return cell_.row < table.rowHeaders.size() && cell_.key < table.columnHeaders.size();
    }

    [[nodiscard]] QString text(QAccessible::Text kind) const override {
        return kind == QAccessible::Name && isValid() ? createTable(figure_).describeCell(cell_) : QString();
    }

    [[nodiscard]] QRect rect() const override {
        if (!isValid() || !createTable(figure_).isTokenGrid)
            return {};
        for (const HitRegion& region : figure_->getHitRegions() | std::views::reverse)
            if (region.kind == HitRegion::Kind::Grid)
                return (region.mapToRect(cell_) & region.rect)
                    .toAlignedRect()
                    .translated(figure_->mapToGlobal(QPoint()));
        return {};
    }

    [[nodiscard]] QAccessible::State state() const override {
        QAccessible::State state;
        state.focusable = state.selectable = true;
        state.selected = isSelected();
        state.focused = isSelected() && figure_->hasFocus();
        return state;
    }

    void* interface_cast(QAccessible::InterfaceType type) override {
        return type == QAccessible::TableCellInterface ? static_cast<QAccessibleTableCellInterface*>(this) : nullptr;
    }
    [[nodiscard]] QObject* object() const override { return nullptr; }
    [[nodiscard]] QAccessible::Role role() const override { return QAccessible::Cell; }
    [[nodiscard]] QAccessibleInterface* parent() const override { return table(); }
    [[nodiscard]] QAccessibleInterface* child(int /*index*/) const override { return nullptr; }
    [[nodiscard]] QAccessibleInterface* childAt(int /*x*/, int /*y*/) const override { return nullptr; }
    [[nodiscard]] int childCount() const override { return 0; }
    [[nodiscard]] int indexOfChild(const QAccessibleInterface* /*child*/) const override { return -1; }
    void setText(QAccessible::Text /*kind*/, const QString& /*text*/) override {}

    [[nodiscard]] bool isSelected() const override { return isValid() && createTable(figure_).focusedCell == cell_; }
    [[nodiscard]] int rowIndex() const override { return static_cast<int>(cell_.row); }
    [[nodiscard]] int columnIndex() const override { return static_cast<int>(cell_.key); }
    [[nodiscard]] int rowExtent() const override { return 1; }
    [[nodiscard]] int columnExtent() const override { return 1; }
    [[nodiscard]] QList<QAccessibleInterface*> rowHeaderCells() const override { return {}; }
    [[nodiscard]] QList<QAccessibleInterface*> columnHeaderCells() const override { return {}; }
    [[nodiscard]] QAccessibleInterface* table() const override {
        return QAccessible::queryAccessibleInterface(figure_);
    }

private:
    QPointer<FigureWidget> figure_;
    Cell cell_;
};

/// Cells are created on demand, since there may be millions.
class AccessibleFigure : public QAccessibleWidget, public QAccessibleTableInterface {
public:
    explicit AccessibleFigure(FigureWidget* figure) : QAccessibleWidget(figure, QAccessible::Table), figure_(figure) {}
    ~AccessibleFigure() override {
        for (const auto& [cell, id] : cells_)
            QAccessible::deleteAccessibleInterface(id);
    }

    void* interface_cast(QAccessible::InterfaceType type) override {
        return type == QAccessible::TableInterface ? static_cast<QAccessibleTableInterface*>(this)
                                                   : QAccessibleWidget::interface_cast(type);
    }

    [[nodiscard]] QAccessibleInterface* cellAt(int row, int column) const override {
        if (!Range{0, rowCount()}.contains(row) || !Range{0, columnCount()}.contains(column))
            return nullptr;
        QAccessible::Id& id = cells_[{row, column}];
        if (id == 0)
            id = QAccessible::registerAccessibleInterface(new AccessibleCell(figure_, {row, column}));
        return QAccessible::accessibleInterface(id);
    }

    [[nodiscard]] int indexOfChild(const QAccessibleInterface* child) const override {
        const auto* cell = dynamic_cast<const AccessibleCell*>(child);
        return cell != nullptr && cell->table() == this ? cell->rowIndex() * columnCount() + cell->columnIndex() : -1;
    }

    [[nodiscard]] QAccessibleInterface* childAt(int x, int y) const override {
        const QPointF point = widget()->mapFromGlobal(QPointF(x, y));
        for (const HitRegion& region : figure_->getHitRegions())
            if (region.kind == HitRegion::Kind::Grid && region.rect.contains(point) && createTable(figure_).isTokenGrid)
                return cellAt(static_cast<int>(region.mapToCell(point).y()),
                              static_cast<int>(region.mapToCell(point).x()));
        return nullptr;
    }

    [[nodiscard]] QAccessibleInterface* child(int index) const override {
        return childCount() > 0 ? cellAt(index / columnCount(), index % columnCount()) : nullptr;
    }
    [[nodiscard]] int childCount() const override { return rowCount() * columnCount(); }
    [[nodiscard]] QAccessibleInterface* focusChild() const override {
        return widget()->hasFocus() ? selectedCells().value(0) : nullptr;
    }

    [[nodiscard]] int rowCount() const override { return static_cast<int>(createTable(figure_).rowHeaders.size()); }
    [[nodiscard]] int columnCount() const override {
        return static_cast<int>(createTable(figure_).columnHeaders.size());
    }
    [[nodiscard]] QString rowDescription(int row) const override { return createTable(figure_).rowHeaders.value(row); }
    [[nodiscard]] QString columnDescription(int column) const override {
        return createTable(figure_).columnHeaders.value(column);
    }
    [[nodiscard]] QList<QAccessibleInterface*> selectedCells() const override {
        if (childCount() == 0)
            return {};
        const Cell cell = createTable(figure_).focusedCell;
        return {cellAt(static_cast<int>(cell.row), static_cast<int>(cell.key))};
    }
    [[nodiscard]] int selectedCellCount() const override { return std::min(childCount(), 1); }
    [[nodiscard]] QAccessibleInterface* caption() const override { return nullptr; }
    [[nodiscard]] QAccessibleInterface* summary() const override { return nullptr; }
    [[nodiscard]] int selectedRowCount() const override { return 0; }
    [[nodiscard]] int selectedColumnCount() const override { return 0; }
    [[nodiscard]] QList<int> selectedRows() const override { return {}; }
    [[nodiscard]] QList<int> selectedColumns() const override { return {}; }
    [[nodiscard]] bool isRowSelected(int /*row*/) const override { return false; }
    [[nodiscard]] bool isColumnSelected(int /*column*/) const override { return false; }
    bool selectRow(int /*row*/) override { return false; }
    bool selectColumn(int /*column*/) override { return false; }
    bool unselectRow(int /*row*/) override { return false; }
    bool unselectColumn(int /*column*/) override { return false; }
    void modelChange(QAccessibleTableModelChangeEvent* /*event*/) override {}

private:
    QPointer<FigureWidget> figure_;
    mutable std::map<Cell, QAccessible::Id> cells_;
};

QAccessibleInterface* createAccessibleInterface(const QString& /*className*/, QObject* object) {
    auto* figure = qobject_cast<FigureWidget*>(object);
    return figure != nullptr && figure->property(exposedProperty).toBool() ? new AccessibleFigure(figure) : nullptr;
}

} // namespace

void exposeCells(FigureWidget& figure) {
    QAccessible::installFactory(createAccessibleInterface);
    figure.setProperty(exposedProperty, true);
    const auto announceFocusedCell = [&figure, lastText = std::make_shared<QString>()] {
        if (!QAccessible::isActive() || !figure.hasFocus() || figure.getEditor().getFrame() == nullptr)
            return;
        QAccessibleInterface* cell = QAccessible::queryAccessibleInterface(&figure)->focusChild();
        if (const QString text = cell->text(QAccessible::Name); std::exchange(*lastText, text) != text) {
            QAccessibleEvent event(cell, QAccessible::Focus);
            QAccessible::updateAccessibility(&event);
        }
    };
    QObject::connect(&figure.getEditor().viewState, &ViewState::changed, &figure, announceFocusedCell);
}

} // namespace maskscope
