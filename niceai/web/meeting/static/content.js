// What the server tells the meeting's screen about a case. This file holds only types.

/** @import {Box} from "../../static/box-drag.js" */
/** @import {ClipSource} from "../../static/clip-player.js" */

/**
 * @typedef {{box: Box | null, frame: number | null}} Framed A box, and in a clip the frame that it is on.
 * @typedef {Record<string, number | string>} Grades By row: NICE's grades, and answers to the study's questions.
 * @typedef {{alias: string, copy: string, clip: ClipSource | null, light: string, box: Box | null}} View
 * @typedef {{value: number | string, label: string, meaning: string}} Option
 * @typedef {{key: string, label: string, wording: string, options: Option[], own: boolean, asked: boolean,
 *   disputed: boolean, leaning: number}} Row
 * @typedef {{name: string, text: string, colour: string}} Note
 * @typedef {{id: string, error?: string, conflict?: boolean, saved?: boolean, gone?: string}} Reply
 *
 * @typedef {object} CaseContent What content.py sends, to the page or over the link.
 * @property {string} alias
 * @property {string} name
 * @property {number} revision
 * @property {number} revote The one whose votes the grades start from, or 0.
 * @property {string} ground
 * @property {View[]} views The first is the case's own.
 * @property {Row[]} rows
 * @property {(Framed & {name: string, colour: string, grades: Grades, votes?: Grades, diagnosis: string | null,
 *   stated?: string | null, sure?: boolean | null})[]} columns
 * @property {boolean} diagnosesDiffer
 * @property {string} standing
 * @property {Grades} grades
 * @property {Box | null} box
 * @property {number | null} frame
 * @property {(Framed & {name: string, phrase: string, colour?: string})[]} boxes
 * @property {Note[]} verdicts
 * @property {Note[]} remarks
 * @property {string[]} history
 *
 * @typedef {object} PageContent What screen.py adds.
 * @property {string} shelf Names this user's drafts for this dataset.
 * @property {boolean} editable This tab has the chair.
 * @property {boolean} follows
 * @property {boolean} hideNames
 * @property {string} notStarted
 * @property {string} notBlind
 * @property {string} noQuorum
 * @property {string} recorded
 * @property {string} place
 * @property {string} reasons
 * @property {string[]} coming
 * @property {{chair: string, chairConnected: boolean, attendance: string, quorate: boolean, watched: boolean,
 *   away: string[], revotesShown: number} | null} meeting
 * @property {Reply | null} reply
 *
 * @typedef {CaseContent & PageContent} CaseData
 */

export {};
