import * as M from '@mui/material';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';

const icon = <M.SvgIcon><path d="M4 4h16v16H4z" /></M.SvgIcon>;

function Page() {
  const [menu, setMenu] = useState(null);
  const [open, setOpen] = useState(false);
  const [tab, setTab] = useState(0);
  return <>
    <M.AppBar position="static"><M.Toolbar><M.IconButton aria-label="Navigation">{icon}</M.IconButton><M.Typography variant="h6">Account</M.Typography></M.Toolbar></M.AppBar>
    <M.Breadcrumbs aria-label="Trail"><M.Link href="#">Start</M.Link><M.Typography>Account</M.Typography></M.Breadcrumbs>
    <M.Alert severity="warning" onClose={() => {}}><M.AlertTitle>Note</M.AlertTitle>Read the terms.</M.Alert>
    <M.TextField label="Email" required helperText="Never shared" /><M.TextField label="Password" type="password" /><M.TextField label="Notes" multiline /><M.TextField label="Day" type="date" />
    <M.TextField select label="Size" defaultValue="s"><M.MenuItem value="s">Small</M.MenuItem><M.MenuItem value="l">Large</M.MenuItem></M.TextField>
    <M.Autocomplete options={['Oslo', 'Lima']} renderInput={(given) => <M.TextField {...given} label="City" />} />
    <M.FormControlLabel control={<M.Checkbox />} label="Agree" /><M.FormControlLabel control={<M.Switch />} label="Wi-Fi" />
    <M.FormLabel id="plan">Plan</M.FormLabel>
    <M.RadioGroup aria-labelledby="plan" defaultValue="Free">{['Free', 'Pro'].map((plan) => <M.FormControlLabel key={plan} value={plan} control={<M.Radio />} label={plan} />)}</M.RadioGroup>
    <M.Slider aria-label="Volume" defaultValue={30} /><M.Rating defaultValue={2} />
    <M.ToggleButtonGroup value="b" aria-label="Style"><M.ToggleButton value="b">Bold</M.ToggleButton><M.ToggleButton value="i" aria-label="Italic">{icon}</M.ToggleButton></M.ToggleButtonGroup>
    <M.Tabs value={tab} onChange={(_, index) => setTab(index)} aria-label="Parts"><M.Tab label="First" /><M.Tab label="Second" /></M.Tabs><p>{tab ? 'Panel two' : 'One'}</p>
    <M.Accordion><M.AccordionSummary expandIcon={icon}>Details</M.AccordionSummary><M.AccordionDetails><M.Link href="#">More</M.Link></M.AccordionDetails></M.Accordion>
    <M.Chip label="Tag" onClick={() => {}} onDelete={() => {}} /><M.Tooltip title="Share"><M.IconButton>{icon}</M.IconButton></M.Tooltip><M.Badge badgeContent={9}><M.Button>Inbox</M.Button></M.Badge>
    <M.LinearProgress variant="determinate" value={25} aria-label="Upload" /><M.Button component="label">Picture<input type="file" hidden /></M.Button>
    <M.List><M.ListItem><M.ListItemButton><M.ListItemText primary="Drafts" secondary="Two new" /></M.ListItemButton></M.ListItem></M.List>
    <M.Stepper activeStep={1}>{['Cart', 'Address'].map((step) => <M.Step key={step}><M.StepButton>{step}</M.StepButton></M.Step>)}</M.Stepper>
    <M.Table aria-label="People">
      <M.TableHead><M.TableRow><M.TableCell><M.TableSortLabel active>Name</M.TableSortLabel></M.TableCell><M.TableCell /></M.TableRow></M.TableHead>
      <M.TableBody><M.TableRow><M.TableCell>Ada</M.TableCell><M.TableCell><M.Button>Edit</M.Button></M.TableCell></M.TableRow></M.TableBody>
    </M.Table>
    <M.TablePagination component="div" count={50} page={0} rowsPerPage={10} onPageChange={() => {}} /><M.Pagination count={3} />
    <M.Button onClick={(event) => setMenu(event.currentTarget)}>Actions</M.Button>
    <M.Menu open={!!menu} anchorEl={menu} onClose={() => setMenu(null)}><M.MenuItem onClick={() => setMenu(null)}>Rename</M.MenuItem><M.Divider /><M.MenuItem disabled>Archive</M.MenuItem></M.Menu>
    <M.Button onClick={() => setOpen(true)}>Open dialog</M.Button>
    <M.Dialog open={open}>
      <M.DialogTitle>Invite</M.DialogTitle><M.DialogContent><M.DialogContentText>Who is it for?</M.DialogContentText><M.TextField label="Guest" /></M.DialogContent>
      <M.DialogActions><M.Button onClick={() => setOpen(false)}>Cancel</M.Button></M.DialogActions>
    </M.Dialog>
  </>;
}

createRoot(document.body.appendChild(document.createElement('main'))).render(<Page />);
