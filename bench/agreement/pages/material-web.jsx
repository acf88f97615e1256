import '@material/web/all.js';

document.body.innerHTML = `<h1>Account</h1>
<md-outlined-text-field label="Email" required supporting-text="Never shared"></md-outlined-text-field><md-filled-text-field label="Password" type="password"></md-filled-text-field>
<md-filled-text-field label="Notes" type="textarea"></md-filled-text-field><md-filled-text-field label="Seats" type="number"></md-filled-text-field>
<md-outlined-select label="Size"><md-select-option value="s"><div slot="headline">Small</div></md-select-option><md-select-option value="l"><div slot="headline">Large</div></md-select-option></md-outlined-select>
<label><md-checkbox aria-label="Agree"></md-checkbox>Agree</label><label>Wi-Fi<md-switch aria-label="Wi-Fi"></md-switch></label>
<div role="radiogroup" aria-label="Plan"><md-radio id="free" name="plan" checked></md-radio><label for="free">Free</label><md-radio id="pro" name="plan"></md-radio><label for="pro">Pro</label></div>
<md-slider aria-label="Volume"></md-slider><md-linear-progress value="0.25" aria-label="Upload"></md-linear-progress>
<md-tabs aria-label="Parts" onchange="panel.textContent = 'Panel two'"><md-primary-tab>First</md-primary-tab><md-primary-tab>Second</md-primary-tab></md-tabs><p id="panel">One</p>
<md-chip-set aria-label="Tags"><md-assist-chip label="Share"></md-assist-chip><md-filter-chip label="Unread"></md-filter-chip><md-input-chip label="News"></md-input-chip></md-chip-set>
<md-filled-button>Inbox</md-filled-button><md-text-button href="#">Help</md-text-button><md-outlined-button disabled>Soon</md-outlined-button>
<md-icon-button aria-label="Star" toggle><md-icon>*</md-icon></md-icon-button><md-fab label="Write"></md-fab><md-divider role="separator"></md-divider>
<md-list><md-list-item>Folders</md-list-item><md-list-item type="button">Drafts<div slot="supporting-text">Two new</div></md-list-item><md-list-item type="link" href="#">Sent</md-list-item></md-list>
<span style="position: relative"><md-filled-button id="actions" onclick="menu.show()">Actions</md-filled-button>
  <md-menu id="menu" anchor="actions"><md-menu-item><div slot="headline">Rename</div></md-menu-item><md-menu-item disabled><div slot="headline">Archive</div></md-menu-item></md-menu></span>
<md-filled-button onclick="invite.show()">Open dialog</md-filled-button>
<md-dialog id="invite"><div slot="headline">Invite</div><div slot="content">Who is it for?<md-filled-text-field label="Guest"></md-filled-text-field></div>
  <div slot="actions"><md-text-button onclick="invite.close()">Cancel</md-text-button></div></md-dialog>`;
