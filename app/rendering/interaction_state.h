#pragma once

#include "app/document/frame.h"

#include <QRectF>
#include <set>

namespace maskscope {

inline constexpr Cell noCell{noIndex, noIndex};

constexpr double toDouble(Index index) {
    return static_cast<double>(index);
}

inline Index floorToIndex(double position) {
    return static_cast<Index>(std::floor(position));
}

inline Range toRange(Index index) {
    return {index, index + 1};
}

/// In cell coordinates: x is the key, and y the row.
inline QRectF toCellRect(const Region& region) {
    const auto& [rows, keys] = region;
    return {toDouble(keys.begin), toDouble(rows.begin), toDouble(keys.size()), toDouble(rows.size())};
}

/// The cells of all tokens, revealed or not.
inline QRectF getAllCells(const Frame& frame) {
    return toCellRect({{0, frame.queryLabels.size()}, {0, frame.keyLabels.size()}});
}

/// The user's response to a quiz question.
struct QuizResponse {
    QString number;
    Index choiceIndex = noIndex;
    std::set<Cell> cells;
};

/// How a lesson's question changes the figures.
struct QuestionOverlay {
    bool isUnanswered = false;                  ///< all rows are covered
    bool acceptsCells = false;                  ///< a click adds a cell to the response
    Cell concealedCell = noCell;                ///< outlining it would reveal the answer
    std::optional<std::set<Cell>> correctCells; ///< set once the answer is shown
};

/// `DisplayState` plus state that is not saved: hover, animation progress and the pending quiz response.
struct InteractionState : DisplayState {
    Cell hoveredCell = noCell;        ///< a label gives only a row or only a key
    Index hoveredItemIndex = noIndex; ///< the index of a HitRegion::Kind::Item
    Index hoveredHeadIndex = noIndex; ///< the index of a HitRegion::Kind::Head
    // Until the user scrolls, these are unset, and the selection stays in view.
    std::optional<Index> tableScrollRow;
    std::optional<Index> textScrollLine;
    bool scrollsToKey = false;        ///< the last selection changed the key and not the row
    std::optional<bool> sortByWeight; ///< unset: only in long rows

    /// The latest of View::computeSelectionResult, which may be of an earlier frame or selection; may be null.
    std::shared_ptr<const std::any> selectionResult;

    QuestionOverlay question;
    QuizResponse response;
    bool isPainting = false;
    bool highlightsSelection = true;
    bool isInteractive = true; ///< false in exports, which omit usage hints

    /// During an animation: the frame that fades out, and the progress from 0 to 1.
    std::shared_ptr<const Frame> previousFrame;
    double animationProgress = 1;

    void resetScrolling() {
        tableScrollRow = textScrollLine = std::nullopt;
        scrollsToKey = false;
    }
    [[nodiscard]] Cell clampSelectedCell(const Attention& attention) const {
        return {std::clamp<Index>(selectedCell.row, 0, attention.getQueryCount() - 1),
                std::clamp<Index>(selectedCell.key, 0, attention.getKeyCount() - 1)};
    }
};

inline InteractionState createInteractionState(const Frame& frame, const DisplayState& display = {}) {
    InteractionState interaction;
    static_cast<DisplayState&>(interaction) = display;
    if (interaction.selectedCell.row == noIndex)
        interaction.selectedCell = getDefaultSelectedCell(frame);
    if (interaction.zoomRect && !getAllCells(frame).adjusted(0, 0, 1e-6, 1e-6).contains(*interaction.zoomRect))
        interaction.zoomRect.reset();
    return interaction;
}

/// A painted rectangle that accepts mouse input.
struct HitRegion {
    /// The view defines what an Item is, such as a candidate token. A Head's index is layer × numHeads + head.
    enum class Kind : std::uint8_t { Grid, Minimap, Row, Key, Token, Table, Scrollbar, SortOrder, Head, Item };

    Kind kind;
    QRectF rect;
    Index index = 0;
    QRectF cells = {}; ///< the part of a matrix or table that `rect` shows
    /// What a Table or a Scrollbar scrolls.
    std::optional<Index> InteractionState::* scrollPosition = &InteractionState::tableScrollRow;

    static HitRegion fromGrid(const QRectF& rect, const QRectF& cells) { return {Kind::Grid, rect, 0, cells}; }

    [[nodiscard]] QSizeF getCellSize() const { return {rect.width() / cells.width(), rect.height() / cells.height()}; }
    [[nodiscard]] double getMinCellSide() const { return std::min(getCellSize().width(), getCellSize().height()); }
    [[nodiscard]] bool containsY(double y) const { return y >= rect.top() && y <= rect.bottom(); }
    [[nodiscard]] QPointF mapToCell(QPointF point) const {
        return {cells.x() + (point.x() - rect.x()) / rect.width() * cells.width(),
                cells.y() + (point.y() - rect.y()) / rect.height() * cells.height()};
    }
    [[nodiscard]] QRectF mapToRect(const QRectF& part) const {
        const double width = getCellSize().width();
        const double height = getCellSize().height();
        return {rect.x() + (part.x() - cells.x()) * width, rect.y() + (part.y() - cells.y()) * height,
                part.width() * width, part.height() * height};
    }
    [[nodiscard]] QRectF mapToRect(Cell cell) const {
        return mapToRect(toCellRect({toRange(cell.row), toRange(cell.key)}));
    }
    /// The part of `column`, a strip beside the grid, that is level with `row`.
    [[nodiscard]] QRectF mapRowToRect(Index row, const QRectF& column) const {
        return {column.left(), mapToRect(Cell{row, 0}).top(), column.width(), getCellSize().height()};
    }
};

} // namespace maskscope
